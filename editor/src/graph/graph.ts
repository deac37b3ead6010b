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
  readonly nodes: readonly GraphNode[];
  readonly arrows: readonly Arrow[];
  readonly rest: JsonObject;
}

export interface Position {
  x: number;
  y: number;
}

export type Positions = ReadonlyMap<number, Position>;

/** What undo restores. Positions are apart from the graph so that moving a node computes nothing again. */
export interface Work {
  readonly name: string;
  readonly graph: Graph;
  readonly positions: Positions;
  /** By the port's name. */
  readonly files: ReadonlyMap<string, StoredFile>;
}

export const emptyWork: Work = {
  name: "graph",
  graph: {kernels: new Map(), nodes: [], arrows: [], rest: {weft: 1}},
  positions: new Map(),
  files: new Map(),
};

export const portName = ([node, point]: End) => `${node}.${point}`;
export const sameEnd = (a: End, b: End) => a[0] === b[0] && a[1] === b[1];
export const nextId = (graph: Graph) => graph.nodes.reduce((next, node) => Math.max(next, node.id + 1), 0);
export const settingsOf = (node: GraphNode) => asObject(node.fields.set);

export const kernelNameOf = ({fields}: GraphNode) => (typeof fields.kernel === "string" ? fields.kernel : undefined);

/** The nodes that the given one is computed from, itself included. */
export function upstreamOf(graph: Graph, id: number): Set<number> {
  const sources = new Map<number, number[]>();
  for (const {output, input} of graph.arrows) sources.set(input[0], [...(sources.get(input[0]) ?? []), output[0]]);
  const found = new Set([id]);
  for (const each of found) sources.get(each)?.forEach((source) => found.add(source));
  return found;
}

/** Those nodes, with their kernels and the arrows among them. */
export function partOf(graph: Graph, ids: ReadonlySet<number>): Graph {
  const nodes = graph.nodes.filter((node) => ids.has(node.id));
  const used = new Set(nodes.map(kernelNameOf));
  return {
    kernels: new Map([...graph.kernels].filter(([name]) => used.has(name))),
    nodes,
    arrows: graph.arrows.filter(({output, input}) => ids.has(output[0]) && ids.has(input[0])),
    rest: {},
  };
}
