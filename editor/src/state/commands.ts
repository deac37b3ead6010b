// What the user can do to the graph, whether by mouse, key or button.
import {withArrow} from "../graph/arrows";
import {nameFor, withKernel, withNode, withoutArrows, withoutNodes, withPasted, withPositions} from "../graph/edits";
import {formatGraph, readGraph} from "../graph/file";
import {type End, nextId, partOf, type Position, portName, sameEnd} from "../graph/graph";
import {type JsonObject, parseJson} from "../graph/json";
import {freeName} from "../graph/kernel";
import {completed, layOut} from "../graph/layout";
import {blankKernel, operations} from "../graph/operations";
import {outlineGraph} from "../graph/outline";
import {currentOutlines, forgetTypes, useCatalog} from "./catalog";
import {fitView, notify, useView} from "./view";
import {currentWork, edit} from "./work";

export function select(ids: Iterable<number>): void {
  const selection = new Set(ids);
  const {watched, isPinned} = useView.getState();
  const [id] = selection;
  const output = id === undefined ? undefined : currentOutlines().get(id)?.outputs[0];
  const follows = !isPinned && selection.size === 1 && id !== watched?.[0];
  useView.setState({selection, watched: follows && id !== undefined && output ? [id, output.name] : watched});
}

export const selectAll = () => select(currentOutlines().keys());
export const watch = (end: End) => useView.setState({watched: end});

export interface Choice {
  kind: "program" | "operation" | "kernel" | "blank";
  name: string;
}

function recipeFor({kind, name}: Choice): {fields: JsonObject; kernel?: [name: string, kernel: JsonObject]} {
  const {graph} = currentWork();
  if (kind === "program") return {fields: {use: name}};
  if (kind === "kernel") return {fields: {kernel: name}};
  const operation = kind === "operation" ? operations.find((each) => each.name === name) : undefined;
  const kernel = operation?.kernelFor("float") ?? blankKernel;
  const free = operation ? nameFor(graph, name, kernel) : freeName("custom", (each) => graph.kernels.has(each));
  const settings = operation && Object.keys(operation.settings).length > 0 ? {set: operation.settings} : {};
  return {fields: {kernel: free, ...settings}, kernel: [free, kernel]};
}

export function addNode(choice: Choice, position: Position): number {
  const id = nextId(currentWork().graph);
  const {fields, kernel} = recipeFor(choice);
  edit((work) => withNode(kernel ? withKernel(work, ...kernel) : work, fields, position));
  forgetTypes((each) => each === id);
  select([id]);
  return id;
}

export function connect(output: End, input: End): void {
  const result = withArrow(currentWork(), currentOutlines(), output, input);
  if ("refusal" in result) notify(result.refusal);
  else edit(() => result);
}

export const disconnect = (input: End) => edit((work) => withoutArrows(work, (arrow) => sameEnd(arrow.input, input)));

/** Arrows are named by the ports at their heads. */
export function deleteParts(nodes: ReadonlySet<number>, arrows: ReadonlySet<string> = new Set()): void {
  if (nodes.size === 0 && arrows.size === 0) return;
  edit((work) => withoutArrows(withoutNodes(work, nodes), (arrow) => arrows.has(portName(arrow.input))));
  select([]);
}

export function arrange(): void {
  edit((work) => withPositions(work, layOut(work.graph, currentOutlines())));
  fitView();
}

/** The selection as a graph file's text. */
export function selectionAsText(): string | undefined {
  const {graph, positions} = currentWork();
  const part = partOf(graph, useView.getState().selection);
  return part.nodes.length > 0 ? formatGraph(part, positions) : undefined;
}

/** Throws if the text is not a graph. */
export function paste(text: string): void {
  const {graph, positions} = readGraph(parseJson(text));
  const placed = completed(graph, outlineGraph(graph, useCatalog.getState()), positions);
  const taken = new Set([...currentWork().positions.values()].map(({x, y}) => `${Math.round(x)},${Math.round(y)}`));
  let offset = 0;
  while ([...placed.values()].some(({x, y}) => taken.has(`${x + offset},${y + offset}`))) offset += 40;

  const first = nextId(currentWork().graph);
  edit((work) => withPasted(work, graph, placed, {x: offset, y: offset}));
  forgetTypes((id) => id >= first);
  select(graph.nodes.map((_node, index) => first + index));
}

export function duplicate(): void {
  const text = selectionAsText();
  if (text) paste(text);
}
