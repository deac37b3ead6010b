// Making one node of several, and several of one. A group's points are named as a graph's ports are: ID.POINT.
import {withFile, withGraph, withNode, withoutNodes, withPasted, withSetting} from "./edits";
import {readGraph, writeGraph} from "./file";
import {downstreamOf, type End, endOf, groupNameOf, kernelNameOf, nextId, partOf, portName, settingsOf} from "./graph";
import {type Graph, upstreamOf, type Work} from "./graph";
import {freeName} from "./kernel";
import {completed} from "./layout";
import type {Outline} from "./outline";

/** The arrows and files of `before`, in `after`, with their ends moved. */
function withEndsMoved(before: Work, after: Work, ids: ReadonlySet<number>, move: (end: End) => End): Work {
  const follow = (end: End) => (ids.has(end[0]) ? move(end) : end);
  const crossing = before.graph.arrows
    .filter(({output, input}) => ids.has(output[0]) !== ids.has(input[0]))
    .map((arrow) => ({...arrow, output: follow(arrow.output), input: follow(arrow.input)}));
  let result = withGraph(after, {arrows: [...after.graph.arrows, ...crossing]});
  for (const [port, file] of before.files)
    if (ids.has(endOf(port)[0])) result = withFile(result, move(endOf(port)), file);
  return result;
}

/** The outputs that feed nodes both inside and outside. */
function sharedOutputs({arrows}: Graph, ids: ReadonlySet<number>): End[] {
  const feeding = (isInside: boolean) =>
    new Set(
      arrows
        .filter(({output, input}) => ids.has(output[0]) && ids.has(input[0]) === isInside)
        .map(({output}) => portName(output)),
    );
  const inside = feeding(true);
  return [...feeding(false)].filter((port) => inside.has(port)).map(endOf);
}

/** The new node is the last. */
export function withGrouped(work: Work, ids: ReadonlySet<number>): Work | {refusal: string} {
  const {graph, positions} = work;
  const before = upstreamOf(graph, ids);
  const between = [...downstreamOf(graph, ids)].find((id) => before.has(id) && !ids.has(id));
  if (between !== undefined) return {refusal: `Node #${between} lies between the selected nodes, so select it too.`};

  const part = partOf(graph, ids);
  const shared = sharedOutputs(graph, ids).map((end) => [...end]);
  const name = freeName("group", (each) => graph.groups.has(each));
  const groups = new Map(graph.groups).set(name, {
    ...writeGraph(part, positions),
    ...(shared.length > 0 && {outputs: shared}),
  });
  const rest = withoutNodes(work, ids);
  const used = new Set(rest.graph.nodes.map(kernelNameOf));
  const kernels = new Map([...rest.graph.kernels].filter(([each]) => used.has(each) || !part.kernels.has(each)));
  const [place = {x: 0, y: 0}] = part.nodes.flatMap(({id}) => positions.get(id) ?? []).sort((a, b) => a.x - b.x);
  const id = nextId(rest.graph);
  const added = withNode(withGraph(rest, {kernels, groups}), {group: name}, place);
  return withEndsMoved(work, added, ids, (end) => [id, portName(end)]);
}

/** The group's nodes in place of the one, with its settings. Gives their IDs too. */
export function withUngrouped(work: Work, {node, inputs, outputs, parameters}: Outline): [Work, number[]] {
  const {graph, positions: given} = readGraph(work.graph.groups.get(groupNameOf(node) ?? "") ?? null);
  const positions = completed(graph, new Map(), given);
  const [first = {x: 0, y: 0}] = [...positions.values()].sort((a, b) => a.x - b.x);
  const {x, y} = work.positions.get(node.id) ?? first;
  const own = new Set([node.id]);
  const [pasted, ids] = withPasted(
    withoutNodes(work, own),
    {graph, positions, files: new Map()},
    {x: x - first.x, y: y - first.y},
  );
  // A file may leave a point's ID out.
  const names = [...inputs, ...outputs, ...parameters].map(({name}) => name);
  const within = (word: string): End => {
    const [id, point] = endOf(/^\d/.test(word) ? word : (names.find((name) => name.endsWith(`.${word}`)) ?? word));
    return [ids.get(id) ?? id, point];
  };
  let result = withEndsMoved(work, pasted, own, ([, point]) => within(point));
  for (const [name, value] of Object.entries(settingsOf(node))) result = withSetting(result, ...within(name), value);
  return [result, [...ids.values()]];
}
