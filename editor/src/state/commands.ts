// What the user can do to the graph, whether by mouse, key or button.
import {withArrow} from "../graph/arrows";
import {withKernel, withNode, withoutArrows, withoutNodes, withPositions} from "../graph/edits";
import {type End, nextId, type Position, portName, sameEnd, type Work} from "../graph/graph";
import {withGrouped, withUngrouped} from "../graph/groups";
import {blankKernel, freeName} from "../graph/kernel";
import {layOut} from "../graph/layout";
import {findPoint} from "../graph/outline";
import {currentOutlines} from "./catalog";
import {fitView, notify, useView} from "./view";
import {currentWork, edit} from "./work";

/** No arrow stays selected unless it is named. */
export function select(ids: Iterable<number>, selectedArrows: ReadonlySet<string> = new Set()): void {
  const selection = new Set(ids);
  const {watched, isPinned} = useView.getState();
  const [id] = selection;
  const output = id === undefined ? undefined : currentOutlines().get(id)?.outputs[0];
  const isShown = watched && watched[0] === id && findPoint(currentOutlines(), "outputs", watched);
  const follows = !isPinned && selection.size === 1 && !isShown;
  useView.setState({
    selection,
    selectedArrows,
    watched: follows && id !== undefined && output ? [id, output.name] : watched,
  });
}

export const selectAll = () => select(currentOutlines().keys());
export const watch = (end: End) => useView.setState({watched: end});

/** In the order in which they were selected. */
export const selectedOutlines = () =>
  [...useView.getState().selection].flatMap((id) => currentOutlines().get(id) ?? []);

/** The kind is the key that names what the node is. */
export interface Choice {
  kind: "use" | "kernel" | "group" | "blank";
  name: string;
}

export function withChoice(work: Work, {kind, name}: Choice, position: Position): Work {
  if (kind !== "blank") return withNode(work, {[kind]: name}, position);
  const kernel = freeName("custom", (each) => work.graph.kernels.has(each));
  return withNode(withKernel(work, kernel, blankKernel), {kernel}, position);
}

export function addNode(choice: Choice, position: Position): number {
  const id = nextId(currentWork().graph);
  edit((work) => withChoice(work, choice, position));
  select([id]);
  return id;
}

function editUnlessRefused(result: Work | {refusal: string}): boolean {
  if ("refusal" in result) notify(result.refusal);
  else edit(() => result);
  return !("refusal" in result);
}

export const connect = (output: End, input: End) =>
  editUnlessRefused(withArrow(currentWork(), currentOutlines(), output, input));
export const disconnect = (input: End) => edit((work) => withoutArrows(work, (arrow) => sameEnd(arrow.input, input)));

/** Joins the first output of one node to the first input of another that has neither an arrow nor a file. */
export function join(from: number, to: number): void {
  const [outputs = [], inputs = []] = [currentOutlines().get(from)?.outputs, currentOutlines().get(to)?.inputs];
  const free = inputs.filter(({name, isJoined}) => !isJoined && !currentWork().files.has(portName([to, name])));
  const [output, input] = [outputs[0], free.find(({name}) => name !== "mz") ?? free[0]];
  if (output && input) connect([from, output.name], [to, input.name]);
  else notify(`Node #${to} has no input that is free for node #${from}.`);
}

export function deleteSelection(): void {
  const {selection, selectedArrows} = useView.getState();
  if (selection.size === 0 && selectedArrows.size === 0) return;
  edit((work) => withoutArrows(withoutNodes(work, selection), (arrow) => selectedArrows.has(portName(arrow.input))));
  select([]);
}

export function groupSelection(): void {
  const ids = new Set(selectedOutlines().map(({node}) => node.id));
  if (ids.size > 0 && editUnlessRefused(withGrouped(currentWork(), ids))) select([nextId(currentWork().graph) - 1]);
}

export function ungroupSelection(): void {
  const group = selectedOutlines().find(({kind}) => kind === "group");
  if (!group) return;
  const [work, ids] = withUngrouped(currentWork(), group);
  edit(() => work);
  select(ids);
}

export function arrange(): void {
  edit((work) => withPositions(work, layOut(work.graph, currentOutlines())));
  fitView();
}
