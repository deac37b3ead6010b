// Copying and pasting. The text is a graph file's, with the nodes' data files under one more key.
import {withPasted} from "../graph/edits";
import {formatGraph, readGraph} from "../graph/file";
import {endOf, type Files, partOf, type Position, type Work} from "../graph/graph";
import {asObject, parseJson} from "../graph/json";
import {type Area, boundsOf, completed} from "../graph/layout";
import {outlineGraph} from "../graph/outline";
import {useCatalog} from "./catalog";
import {select} from "./commands";
import {fitView, useView} from "./view";
import {currentWork, edit} from "./work";

const step = 40;

export function selectionAsText(): string | undefined {
  const {graph, positions, files} = currentWork();
  const {selection} = useView.getState();
  const part = partOf(graph, selection);
  const own = [...files].filter(([port]) => selection.has(endOf(port)[0])).map(([port, file]) => [port, {...file}]);
  return part.nodes.length > 0 ? formatGraph({...part, rest: {files: Object.fromEntries(own)}}, positions) : undefined;
}

const isWithin = (inner: Area, outer: Area, {x, y}: Position) =>
  inner.x + x >= outer.x &&
  inner.y + y >= outer.y &&
  inner.x + x + inner.width <= outer.x + outer.width &&
  inner.y + y + inner.height <= outer.y + outer.height;

/** Where it was if that is in sight, and otherwise in the middle; but not exactly on another node. */
export function insert({graph, positions: given, files}: Omit<Work, "name">, sight: Area): void {
  const outlines = outlineGraph(graph, useCatalog.getState());
  const positions = completed(graph, outlines, given);
  const bounds = boundsOf(positions, outlines);
  const middle = {
    x: Math.round(sight.x + (sight.width - bounds.width) / 2 - bounds.x),
    y: Math.round(sight.y + (sight.height - bounds.height) / 2 - bounds.y),
  };
  let offset = isWithin(bounds, sight, {x: 0, y: 0}) ? {x: 0, y: 0} : middle;
  const taken = new Set([...currentWork().positions.values()].map(({x, y}) => `${Math.round(x)},${Math.round(y)}`));
  while ([...positions.values()].some(({x, y}) => taken.has(`${x + offset.x},${y + offset.y}`)))
    offset = {x: offset.x + step, y: offset.y + step};

  const [work, ids] = withPasted(currentWork(), {graph, positions, files}, offset);
  edit(() => work);
  select(ids.values());
  if (!isWithin(bounds, sight, offset)) fitView();
}

/** Throws if the text is not a graph. */
export function paste(text: string, sight: Area): void {
  const {graph, positions} = readGraph(parseJson(text));
  const named = Object.entries(asObject(graph.rest.files)).map(([port, file]) => [port, asObject(file)] as const);
  const files = new Map(named.filter(([, {id, name}]) => typeof id === "string" && typeof name === "string"));
  insert({graph, positions, files: files as ReadonlyMap<string, unknown> as Files}, sight);
}

export function duplicate(sight: Area): void {
  const text = selectionAsText();
  if (text) paste(text, sight);
}
