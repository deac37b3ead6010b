// What each node looks like from outside: its title, points and parameters, whatever kind it is.
import type {Description, Parameter, Port} from "../server/types";
import {type End, type Graph, type GraphNode, groupNameOf, kernelNameOf, portName, settingsOf} from "./graph";
import {asText, isObject, type Json, type JsonObject, own} from "./json";
import {baseOf, fieldsOfPoint, type KernelPoint, openclType, pointsOf} from "./kernel";

export interface Catalog {
  standard: ReadonlyMap<string, Description>;
  /** By the JSON object of a saved program or a group. */
  described: ReadonlyMap<Json, Description>;
  /** By port, as the last check has inferred them. */
  types: ReadonlyMap<string, string>;
}

export interface Point {
  name: string;
  /** An OpenCL type, or empty where any will do or none is known. */
  data: string;
  /** Whether a kernel states the type. A program's follows its data, and is converted. */
  isDeclared: boolean;
  help: string;
  isJoined: boolean;
}

export interface Outline {
  node: GraphNode;
  kind: "kernel" | "program" | "group" | "unknown";
  title: string;
  summary: string;
  inputs: Point[];
  outputs: Point[];
  parameters: Parameter[];
}

export type Outlines = ReadonlyMap<number, Outline>;

const makePoint = (name: string, data = "", help = ""): Point => ({
  name,
  data,
  help,
  isDeclared: data !== "",
  isJoined: false,
});

function asParameter(kernel: JsonObject, point: KernelPoint): Parameter {
  const {name, role, data} = point;
  const common = {name, kind: "number", whole: !["float", "double"].includes(baseOf(data))} as const;
  if (role === "constant")
    return {...common, help: `${data} constant; left empty, it is an input`, default: "", count: 0};
  const fields = fieldsOfPoint(kernel, point);
  const [usual, least, most] = [fields.default, fields.least, fields.most].map((each) =>
    typeof each === "number" ? each : undefined,
  );
  return {...common, help: asText(fields.help) || data, default: String(usual ?? ""), count: 1, least, most};
}

function outlineKernel(node: GraphNode, title: string, kernel: JsonObject): Outline {
  const points = pointsOf(kernel);
  const isInput = ({name, role}: KernelPoint) =>
    role === "input" || (role === "constant" && own(settingsOf(node), name) === undefined);
  return {
    node,
    kind: "kernel",
    title,
    summary: "",
    inputs: points.filter(isInput).map(({name, data}) => makePoint(name, data)),
    outputs: points.filter(({role}) => role === "output").map(({name, data}) => makePoint(name, data)),
    parameters: points
      .filter(({role}) => role === "constant" || role === "parameter")
      .map((point) => asParameter(kernel, point)),
  };
}

function outlineProgram(node: GraphNode, description: Description, catalog: Catalog): Outline {
  const pointOf = ({name, type, width, help}: Port) =>
    makePoint(name, width > 0 ? openclType(type) + (width > 1 ? width : "") : "", help);
  const inferred = (point: Point) => ({
    ...point,
    data: point.data || openclType(catalog.types.get(portName([node.id, point.name])) ?? ""),
  });
  return {
    node,
    kind: groupNameOf(node) === undefined ? "program" : "group",
    title: groupNameOf(node) ?? description.name,
    summary: description.summary,
    inputs: description.inputs.filter(({name}) => own(settingsOf(node), name) === undefined).map(pointOf),
    outputs: description.outputs.map(pointOf).map(inferred),
    parameters: description.parameters,
  };
}

/** The JSON that the server has to describe for the node: its saved program or its group. */
export const contentOf = (graph: Graph, node: GraphNode) =>
  node.fields.program ?? graph.groups.get(groupNameOf(node) ?? "") ?? null;

function outlineNode(graph: Graph, node: GraphNode, catalog: Catalog): Outline {
  const kernelName = kernelNameOf(node);
  const kernel = kernelName === undefined ? undefined : graph.kernels.get(kernelName);
  if (isObject(kernel)) return outlineKernel(node, kernelName ?? "", kernel);
  const description = catalog.standard.get(asText(node.fields.use)) ?? catalog.described.get(contentOf(graph, node));
  if (description) return outlineProgram(node, description, catalog);
  const title = kernelName || asText(node.fields.use) || groupNameOf(node) || "unknown";
  const summary = "This node is not known here. It is saved as it was read.";
  return {node, kind: "unknown", title, summary, inputs: [], outputs: [], parameters: []};
}

// An arrow to a point that the node lacks still needs a place to end.
function markJoined(points: Point[] | undefined, name: string): void {
  const point = points?.find((each) => each.name === name);
  if (point) point.isJoined = true;
  else points?.push({...makePoint(name), isJoined: true});
}

export function outlineGraph(graph: Graph, catalog: Catalog): Outlines {
  const outlines = new Map<number, Outline>();
  for (const node of graph.nodes) {
    const outline = outlineNode(graph, node, catalog);
    outlines.set(node.id, {...outline, title: asText(node.fields.name) || outline.title});
  }
  for (const {output, input} of graph.arrows) {
    markJoined(outlines.get(output[0])?.outputs, output[1]);
    markJoined(outlines.get(input[0])?.inputs, input[1]);
  }
  return outlines;
}

export const findPoint = (outlines: Outlines, side: "inputs" | "outputs", [node, name]: End) =>
  outlines.get(node)?.[side].find((point) => point.name === name);

/** The points on one side that no arrow touches. */
export const freeEnds = (outlines: Iterable<Outline>, side: "inputs" | "outputs"): End[] =>
  [...outlines].flatMap((outline) =>
    outline[side].filter((point) => !point.isJoined).map((point): End => [outline.node.id, point.name]),
  );

export const describeEnd = (outlines: Outlines, [node, point]: End) =>
  `${point} of ${outlines.get(node)?.title} #${node}`;
