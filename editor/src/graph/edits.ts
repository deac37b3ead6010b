// Changes to a work. Each returns a new one, and leaves the old for undo.
import {
  type Arrow,
  type End,
  endOf,
  type GivenFile,
  type Graph,
  type GraphNode,
  groupNameOf,
  kernelNameOf,
} from "./graph";
import {nextId, portName, type Position, type Positions, settingsOf, type Work} from "./graph";
import {areEqual, asObject, type Json, type JsonObject, renamed, withKey, without} from "./json";
import {blankKernel, freeName, type KernelPoint, withoutPoint, withPointRenamed} from "./kernel";

export const withGraph = (work: Work, parts: Partial<Graph>): Work => ({...work, graph: {...work.graph, ...parts}});

export const withPositions = (work: Work, moved: Positions): Work => ({
  ...work,
  positions: new Map([...work.positions, ...moved]),
});

export const withKernel = (work: Work, name: string, kernel: Json) =>
  withGraph(work, {kernels: new Map(work.graph.kernels).set(name, kernel)});

function withFields(work: Work, isMeant: (node: GraphNode) => boolean, change: (node: GraphNode) => JsonObject): Work {
  return withGraph(work, {
    nodes: work.graph.nodes.map((node) => (isMeant(node) ? {...node, fields: change(node)} : node)),
  });
}

export function withField(work: Work, id: number, key: string, value: Json | undefined): Work {
  const isMeant = (node: GraphNode) => node.id === id;
  return withFields(work, isMeant, (node) => withKey(node.fields, key, value));
}

const fieldsWith = (node: GraphNode, settings: JsonObject) =>
  withKey(node.fields, "set", Object.keys(settings).length > 0 ? settings : undefined);

export function withSetting(work: Work, id: number, name: string, value: Json | undefined): Work {
  const isMeant = (node: GraphNode) => node.id === id;
  return withFields(work, isMeant, (node) => fieldsWith(node, withKey(settingsOf(node), name, value)));
}

export function withNode(work: Work, fields: JsonObject, position: Position): Work {
  const id = nextId(work.graph);
  return withPositions(withGraph(work, {nodes: [...work.graph.nodes, {id, fields}]}), new Map([[id, position]]));
}

export function withFile(work: Work, input: End, file: GivenFile | undefined): Work {
  const files = new Map(work.files);
  if (file) files.set(portName(input), file);
  else files.delete(portName(input));
  return {...work, files};
}

/** Where a graph keeps what its nodes name. */
export type Table = "kernels" | "groups";

export const withoutEntry = (work: Work, table: Table, name: string) =>
  withGraph(work, {[table]: new Map([...work.graph[table]].filter(([each]) => each !== name))});

/** Drops the kernel if no node has it and nobody has written in it. */
function tidied(work: Work, name: string | undefined): Work {
  if (name === undefined || work.graph.nodes.some((node) => kernelNameOf(node) === name)) return work;
  return areEqual(work.graph.kernels.get(name), blankKernel) ? withoutEntry(work, "kernels", name) : work;
}

export const withoutArrows = (work: Work, isMeant: (arrow: Arrow) => boolean) =>
  withGraph(work, {arrows: work.graph.arrows.filter((arrow) => !isMeant(arrow))});

export function withoutNodes(work: Work, ids: ReadonlySet<number>): Work {
  const parted = withoutArrows(work, ({output, input}) => ids.has(output[0]) || ids.has(input[0]));
  const rest = {
    ...withGraph(parted, {nodes: work.graph.nodes.filter((node) => !ids.has(node.id))}),
    positions: new Map([...work.positions].filter(([id]) => !ids.has(id))),
    files: new Map([...work.files].filter(([port]) => !ids.has(parseInt(port)))),
  };
  const kernels = work.graph.nodes.filter((node) => ids.has(node.id)).map(kernelNameOf);
  return kernels.reduce(tidied, rest);
}

export function withEntryRenamed(work: Work, table: Table, from: string, to: string): Work {
  const entries = new Map([...work.graph[table]].map(([name, each]) => [name === from ? to : name, each]));
  const [key, nameOf] = table === "kernels" ? ["kernel", kernelNameOf] : ["group", groupNameOf];
  const isMeant = (node: GraphNode) => nameOf(node) === from;
  return withFields(withGraph(work, {[table]: entries}), isMeant, (node) => ({...node.fields, [key]: to}));
}

/** Renames a kernel's point, or with no new name removes it. Arrows, settings and files follow. */
export function withPointChanged(work: Work, name: string, point: KernelPoint, to?: string): Work {
  const isUser = (node: GraphNode) => kernelNameOf(node) === name;
  const users = new Set(work.graph.nodes.filter(isUser).map((node) => node.id));
  const isMeant = (end: End) => users.has(end[0]) && end[1] === point.name;
  const kernel = asObject(work.graph.kernels.get(name));
  const files = new Map(work.files);
  for (const id of users) {
    const file = files.get(portName([id, point.name]));
    files.delete(portName([id, point.name]));
    if (file && to !== undefined) files.set(portName([id, to]), file);
  }
  if (to === undefined) {
    const parted = withoutArrows({...work, files}, ({output, input}) => isMeant(output) || isMeant(input));
    const unset = withFields(parted, isUser, (node) => fieldsWith(node, without(settingsOf(node), point.name)));
    return withKernel(unset, name, withoutPoint(kernel, point));
  }
  const follow = (end: End): End => (isMeant(end) ? [end[0], to] : end);
  const arrows = work.graph.arrows.map((arrow) => ({
    ...arrow,
    output: follow(arrow.output),
    input: follow(arrow.input),
  }));
  const joined = withGraph({...work, files}, {arrows});
  const reset = withFields(joined, isUser, (node) => fieldsWith(node, renamed(settingsOf(node), point.name, to)));
  return withKernel(reset, name, withPointRenamed(kernel, point, to));
}

/** Adds the entries under their own names, unless a different one has that. Gives the name of each. */
function merged(own: Graph[Table], added: Graph[Table]): [Graph[Table], Map<string | undefined, string>] {
  const all = new Map(own);
  const names = new Map<string | undefined, string>();
  for (const [wish, entry] of added) {
    const name = freeName(wish, (each) => all.has(each) && !areEqual(all.get(each), entry));
    names.set(wish, name);
    all.set(name, all.get(name) ?? entry);
  }
  return [all, names];
}

/** Adds a copy of other work, with its files. Gives the new ID of each node. */
export function withPasted(
  work: Work,
  {graph, positions, files}: Omit<Work, "name">,
  offset: Position,
): [Work, Map<number, number>] {
  const [kernels, kernelNames] = merged(work.graph.kernels, graph.kernels);
  const [groups, groupNames] = merged(work.graph.groups, graph.groups);
  let result = withGraph(work, {kernels, groups});
  const ids = new Map<number, number>();
  for (const node of graph.nodes) {
    const {x, y} = positions.get(node.id) ?? {x: 0, y: 0};
    const [kernel, group] = [kernelNames.get(kernelNameOf(node)), groupNames.get(groupNameOf(node))];
    ids.set(node.id, nextId(result.graph));
    result = withNode(
      result,
      {...node.fields, ...(kernel && {kernel}), ...(group && {group})},
      {x: x + offset.x, y: y + offset.y},
    );
  }
  const follow = ([id, point]: End): End => [ids.get(id) ?? id, point];
  for (const [port, file] of files) if (ids.has(endOf(port)[0])) result = withFile(result, follow(endOf(port)), file);
  const arrows = graph.arrows.map((arrow) => ({...arrow, output: follow(arrow.output), input: follow(arrow.input)}));
  return [withGraph(result, {arrows: [...result.graph.arrows, ...arrows]}), ids];
}
