// What each node looks like from outside: its title, points and parameters, whatever kind it is.
import type {Description, Parameter, Port} from "../server/types";
import {type End, type Graph, type GraphNode, kernelNameOf, portName, settingsOf} from "./graph";
import {asText, isObject, type Json, type JsonObject, own} from "./json";
import {baseOf, type KernelPoint, openclType, pointsOf} from "./kernel";

export interface Catalog {
  standard: ReadonlyMap<string, Description>;
  /** By the saved program's JSON object. */
  saved: ReadonlyMap<Json, Description>;
  /** A program's output often has its input's type, so the type in the port's last preview is the best guide. */
  seenTypes: ReadonlyMap<string, string>;
}

export interface Point {
  name: string;
  /** An OpenCL type, or empty where any will do or none is known. */
  data: string;
  help: string;
  isJoined: boolean;
}

export interface Outline {
  node: GraphNode;
  kind: "kernel" | "program" | "unknown";
  title: string;
  summary: string;
  inputs: Point[];
  outputs: Point[];
  parameters: Parameter[];
}

export type Outlines = ReadonlyMap<number, Outline>;

const makePoint = (name: string, data = "", help = ""): Point => ({name, data, help, isJoined: false});

function constantAsParameter({name, data}: KernelPoint): Parameter {
  const help = `${data} constant; left empty, it is an input`;
  return {name, help, default: "", kind: "number", count: 0, whole: !["float", "double"].includes(baseOf(data))};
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
    parameters: points.filter(({role}) => role === "constant").map(constantAsParameter),
  };
}

function outlineProgram(node: GraphNode, description: Description, catalog: Catalog): Outline {
  const typeOf = (port: Port) => openclType(catalog.seenTypes.get(portName([node.id, port.name])) ?? port.type);
  return {
    node,
    kind: "program",
    title: description.name,
    summary: description.summary,
    inputs: description.inputs.map((port) => makePoint(port.name, "", port.help)),
    outputs: description.outputs.map((port) => makePoint(port.name, typeOf(port), port.help)),
    parameters: description.parameters,
  };
}

function outlineNode(graph: Graph, node: GraphNode, catalog: Catalog): Outline {
  const kernelName = kernelNameOf(node);
  const kernel = kernelName === undefined ? undefined : graph.kernels.get(kernelName);
  if (isObject(kernel)) return outlineKernel(node, kernelName ?? "", kernel);
  const description = catalog.standard.get(asText(node.fields.use)) ?? catalog.saved.get(node.fields.program ?? null);
  if (description) return outlineProgram(node, description, catalog);
  const title = kernelName || asText(node.fields.use) || "unknown";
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
