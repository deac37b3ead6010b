// Changes to a work. Each returns a new one, and leaves the old for undo.
import {type Arrow, type End, type Graph, type GraphNode, kernelNameOf, nextId, portName} from "./graph";
import {type Position, type Positions, settingsOf, type Work} from "./graph";
import {areEqual, asObject, type Json, type JsonObject, renamed, withKey, without} from "./json";
import {freeName, type KernelPoint, withoutPoint, withPointRenamed} from "./kernel";
import {blankKernel, operationOf} from "./operations";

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

/** The name wished for, unless a different kernel has it. */
export const nameFor = ({kernels}: Graph, wish: string, kernel: Json) =>
  freeName(wish, (name) => kernels.has(name) && !areEqual(kernels.get(name), kernel));

export function withoutKernel(work: Work, name: string): Work {
  return withGraph(work, {kernels: new Map([...work.graph.kernels].filter(([each]) => each !== name))});
}

/** Drops the kernel if no node has it and nobody has written in it. */
export function tidied(work: Work, name: string | undefined): Work {
  if (name === undefined || work.graph.nodes.some((node) => kernelNameOf(node) === name)) return work;
  const kernel = work.graph.kernels.get(name);
  return operationOf(kernel) || areEqual(kernel, blankKernel) ? withoutKernel(work, name) : work;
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

export function withKernelRenamed(work: Work, from: string, to: string): Work {
  const kernels = new Map([...work.graph.kernels].map(([name, kernel]) => [name === from ? to : name, kernel]));
  const isMeant = (node: GraphNode) => kernelNameOf(node) === from;
  return withFields(withGraph(work, {kernels}), isMeant, (node) => ({...node.fields, kernel: to}));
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

/** Adds a copy of another graph, with new IDs, and new names for kernels that clash. */
export function withPasted(work: Work, graph: Graph, positions: Positions, offset: Position): Work {
  let result = work;
  const names = new Map<string | undefined, string>();
  for (const [wish, kernel] of graph.kernels) {
    const name = nameFor(result.graph, wish, kernel);
    names.set(wish, name);
    result = withKernel(result, name, kernel);
  }
  const ids = new Map<number, number>();
  for (const node of graph.nodes) {
    const {x, y} = positions.get(node.id) ?? {x: 0, y: 0};
    const kernel = names.get(kernelNameOf(node));
    ids.set(node.id, nextId(result.graph));
    result = withNode(result, kernel ? {...node.fields, kernel} : node.fields, {x: x + offset.x, y: y + offset.y});
  }
  const follow = ([id, point]: End): End => [ids.get(id) ?? id, point];
  const arrows = graph.arrows.map((arrow) => ({...arrow, output: follow(arrow.output), input: follow(arrow.input)}));
  return withGraph(result, {arrows: [...result.graph.arrows, ...arrows]});
}
