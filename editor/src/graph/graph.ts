// A graph as the editor holds it. Each part keeps the JSON it was read from, so unknown keys are saved again.
import type {StoredFile} from "../server/types";
import {asObject, type Json, type JsonObject} from "./json";

export interface GraphNode {
  readonly id: number;
  readonly fields: JsonObject;
}

export type End = readonly [node: number, point: string];

export interface Arrow {
  readonly output: End;
  readonly input: End;
  readonly rest: JsonObject;
}

export interface Graph {
  readonly kernels: ReadonlyMap<string, Json>;
  readonly groups: ReadonlyMap<string, Json>;
  readonly nodes: readonly GraphNode[];
  readonly arrows: readonly Arrow[];
  readonly rest: JsonObject;
}

export interface Position {
  x: number;
  y: number;
}

export type Positions = ReadonlyMap<number, Position>;

/** A file on the server, and the part of it that an input takes. */
export interface GivenFile extends StoredFile {
  /** As for `--columns`. */
  columns?: string;
  spectrum?: number;
}

export type Files = ReadonlyMap<string, GivenFile>;

/** What undo restores. Positions are apart from the graph so that moving a node computes nothing again. */
export interface Work {
  readonly name: string;
  readonly graph: Graph;
  readonly positions: Positions;
  /** By the port's name. */
  readonly files: Files;
}

export const emptyWork: Work = {
  name: "graph",
  graph: {kernels: new Map(), groups: new Map(), nodes: [], arrows: [], rest: {weft: 1}},
  positions: new Map(),
  files: new Map(),
};

export const portName = ([node, point]: End) => `${node}.${point}`;
export const endOf = (port: string): End => [parseInt(port), port.slice(port.indexOf(".") + 1)];
export const sameEnd = (a: End, b: End) => a[0] === b[0] && a[1] === b[1];
export const nextId = (graph: Graph) => graph.nodes.reduce((next, node) => Math.max(next, node.id + 1), 0);
export const settingsOf = (node: GraphNode) => asObject(node.fields.set);

export const kernelNameOf = ({fields}: GraphNode) => (typeof fields.kernel === "string" ? fields.kernel : undefined);

export const groupNameOf = ({fields}: GraphNode) =>
  typeof fields.group === "string" && !(fields.kernel ?? fields.use ?? fields.program) ? fields.group : undefined;

export const isTable = ({name}: {name: string}) => /\.(csv|tsv|txt)$/i.test(name);
export const holdsSpectra = ({name}: {name: string}) => /\.(mzml|mzxml|mgf|msp)(\.gz)?$/i.test(name);

function closureOf(graph: Graph, ids: Iterable<number>, from: "input" | "output"): Set<number> {
  const next = new Map<number, number[]>();
  for (const arrow of graph.arrows) {
    const [tail, head] = [arrow[from][0], arrow[from === "input" ? "output" : "input"][0]];
    next.set(tail, [...(next.get(tail) ?? []), head]);
  }
  const found = new Set(ids);
  for (const each of found) next.get(each)?.forEach((id) => found.add(id));
  return found;
}

/** Those nodes, and all that they are computed from. */
export const upstreamOf = (graph: Graph, ids: Iterable<number>) => closureOf(graph, ids, "input");
/** Those nodes, and all that are computed from them. */
export const downstreamOf = (graph: Graph, ids: Iterable<number>) => closureOf(graph, ids, "output");

/** Those nodes, with their kernels and groups and the arrows among them. */
export function partOf(graph: Graph, ids: ReadonlySet<number>): Graph {
  const nodes = graph.nodes.filter((node) => ids.has(node.id));
  const [kernels, groups] = [new Set(nodes.map(kernelNameOf)), new Set(nodes.map(groupNameOf))];
  return {
    kernels: new Map([...graph.kernels].filter(([name]) => kernels.has(name))),
    groups: new Map([...graph.groups].filter(([name]) => groups.has(name))),
    nodes,
    arrows: graph.arrows.filter(({output, input}) => ids.has(output[0]) && ids.has(input[0])),
    rest: {},
  };
}
