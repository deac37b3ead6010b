// Reads and writes the graph files that `weft run` takes. Faults that the editor can show are left to the server's check.
import type {Arrow, End, Graph, GraphNode, Position, Positions} from "./graph";
import {asObject, isObject, type Json, type JsonObject, without} from "./json";

const isId = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

function readNode(item: Json, index: number): GraphNode {
  const [id, fields] = Array.isArray(item) ? item : [asObject(item).id, without(asObject(item), "id")];
  if (!isId(id) || !isObject(fields)) throw new Error(`/nodes/${index} is not of the form [ID, {...}]`);
  return {id, fields};
}

function readEnd(end: Json | undefined, place: string, ids: ReadonlySet<number>): End {
  const [node, point] = Array.isArray(end) ? end : [];
  if (!isId(node) || typeof point !== "string") throw new Error(`${place} is not of the form [ID, "POINT"]`);
  if (!ids.has(node)) throw new Error(`${place} names node ${node}, which is not there`);
  return [node, point];
}

function readArrow(item: Json, index: number, ids: ReadonlySet<number>): Arrow {
  const fields = asObject(item);
  return {
    output: readEnd(fields.output, `/arrows/${index}/output`, ids),
    input: readEnd(fields.input, `/arrows/${index}/input`, ids),
    rest: without(fields, "output", "input"),
  };
}

function positionOf({fields: {position}}: GraphNode): Position | undefined {
  const [x, y] = Array.isArray(position) ? position : [asObject(position).x, asObject(position).y];
  return typeof x === "number" && typeof y === "number" ? {x, y} : undefined;
}

export function readGraph(json: Json): {graph: Graph; positions: Positions} {
  const file = asObject(json);
  if (file.format === "weft-program") return readGraph({weft: 1, nodes: [[0, {program: file}]]});
  if (!Array.isArray(file.nodes)) throw new Error("it has no list of nodes");
  const arrows = file.arrows ?? [];
  const kernels = file.kernels ?? {};
  if (!Array.isArray(arrows)) throw new Error("/arrows is not a list");
  if (!isObject(kernels)) throw new Error("/kernels is not an object");

  const nodes = file.nodes.map(readNode);
  const ids = new Set(nodes.map((node) => node.id));
  if (ids.size < nodes.length) throw new Error("two nodes have the same ID");
  const positions = new Map<number, Position>();
  for (const node of nodes) {
    const position = positionOf(node);
    if (position) positions.set(node.id, position);
  }
  const tableOf = (object: JsonObject) => new Map(Object.entries(object).map(([name, each]) => [name, each ?? null]));
  const graph = {
    kernels: tableOf(kernels),
    groups: tableOf(asObject(file.groups)),
    nodes: nodes.map(({id, fields}) => ({id, fields: without(fields, "position")})),
    arrows: arrows.map((item, index) => readArrow(item, index, ids)),
    rest: without(file, "kernels", "nodes", "arrows", ...(isObject(file.groups) ? ["groups"] : [])),
  };
  return {graph, positions};
}

/** Whether the file is one function saved from Python or C++. */
export const isSavedProgram = ({nodes}: Graph) => nodes.length === 1 && isObject(nodes[0]?.fields.program);

export function writeGraph(graph: Graph, positions: Positions = new Map()): JsonObject {
  const writeNode = ({id, fields}: GraphNode): Json => {
    const at = positions.get(id);
    return [id, at ? {...fields, position: [Math.round(at.x), Math.round(at.y)]} : fields];
  };
  return {
    ...graph.rest,
    kernels: Object.fromEntries(graph.kernels),
    ...(graph.groups.size > 0 && {groups: Object.fromEntries(graph.groups)}),
    nodes: graph.nodes.map(writeNode),
    arrows: graph.arrows.map(({output, input, rest}) => ({output: [...output], input: [...input], ...rest})),
  };
}

function formatValue(key: string, value: Json | undefined): string {
  const isListing = (key === "nodes" || key === "arrows") && Array.isArray(value) && value.length > 0;
  if (isListing) return `[\n${value.map((item) => `    ${JSON.stringify(item)}`).join(",\n")}\n  ]`;
  return JSON.stringify(value, null, 2).replaceAll("\n", "\n  ");
}

/** With a line for each node and arrow, so that changes read well in a diff. */
export function formatGraph(graph: Graph, positions: Positions): string {
  const entries = Object.entries(writeGraph(graph, positions));
  return `{\n${entries.map(([key, value]) => `  ${JSON.stringify(key)}: ${formatValue(key, value)}`).join(",\n")}\n}\n`;
}
