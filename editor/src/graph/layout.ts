// Places nodes in columns, so that arrows run from left to right.
import type {Graph, Position, Positions} from "./graph";
import type {Outline, Outlines} from "./outline";

// These follow the sizes in styles/canvas.css.
export const nodeWidth = 200;
const frameHeight = 112;
const rowHeight = 26;
const laneHeight = 100;
const gap = {x: 70, y: 30};

export const heightOf = (outline: Outline | undefined) =>
  frameHeight + rowHeight * (outline ? outline.inputs.length + outline.outputs.length : 2);

type Neighbours = Map<number, number[]>;

function neighbours(graph: Graph, of: "input" | "output"): Neighbours {
  const found: Neighbours = new Map(graph.nodes.map((node) => [node.id, []]));
  for (const arrow of graph.arrows) found.get(arrow[of][0])?.push(arrow[of === "input" ? "output" : "input"][0]);
  return found;
}

/** The longest path to each node. A file may have a cycle, whose nodes stay where they had got to. */
function depths(sources: Neighbours, targets: Neighbours): Map<number, number> {
  const depth = new Map([...sources.keys()].map((id) => [id, 0]));
  const waiting = new Map([...sources].map(([id, list]) => [id, list.length]));
  const roots = [...sources.keys()].filter((id) => waiting.get(id) === 0);
  const ready = [...roots];
  for (const id of ready) {
    for (const target of targets.get(id) ?? []) {
      depth.set(target, Math.max(depth.get(target) ?? 0, (depth.get(id) ?? 0) + 1));
      waiting.set(target, (waiting.get(target) ?? 0) - 1);
      if (waiting.get(target) === 0) ready.push(target);
    }
  }
  for (const id of roots) {
    const later = (targets.get(id) ?? []).map((target) => depth.get(target) ?? 1);
    if (later.length > 0) depth.set(id, Math.min(...later) - 1);
  }
  return depth;
}

/** For each depth, its nodes, and the nodes further left whose arrows pass through it. */
function columnsOf(depth: Map<number, number>, targets: Neighbours) {
  const columns: {id: number; isPassing: boolean}[][] = [];
  for (const [id, own] of depth) {
    const furthest = Math.max(...(targets.get(id) ?? []).map((target) => depth.get(target) ?? 0));
    (columns[own] ??= []).push({id, isPassing: false});
    for (let passed = own + 1; passed < furthest; ++passed) (columns[passed] ??= []).unshift({id, isPassing: true});
  }
  return columns;
}

export function layOut(graph: Graph, outlines: Outlines): Positions {
  const [sources, targets] = [neighbours(graph, "input"), neighbours(graph, "output")];
  const positions = new Map<number, Position>();
  const meanLevel = (ids: number[] = []) => {
    const levels = ids.flatMap((id) => positions.get(id)?.y ?? []);
    return levels.length > 0 ? levels.reduce((a, b) => a + b) / levels.length : 0;
  };
  columnsOf(depths(sources, targets), targets).forEach((column, depth) => {
    const wishes = column.map((item) => ({
      ...item,
      level: meanLevel(item.isPassing ? [item.id] : sources.get(item.id)),
    }));
    let free = 0;
    for (const {id, isPassing, level} of wishes.sort((a, b) => a.level - b.level)) {
      const y = Math.max(free, level);
      if (!isPassing) positions.set(id, {x: depth * (nodeWidth + gap.x), y});
      free = y + (isPassing ? laneHeight : heightOf(outlines.get(id))) + gap.y;
    }
  });
  return positions;
}

/** Keeps the positions given, and lays the other nodes out below them. */
export function completed(graph: Graph, outlines: Outlines, given: Positions): Positions {
  const top = [...given].reduce((low, [id, {y}]) => Math.max(low, y + heightOf(outlines.get(id)) + gap.y), 0);
  return new Map([...layOut(graph, outlines)].map(([id, {x, y}]) => [id, given.get(id) ?? {x, y: y + top}]));
}

export type Area = Position & {width: number; height: number};

export function boundsOf(positions: Positions, outlines: Outlines): Area {
  const places = [...positions];
  const x = Math.min(...places.map(([, place]) => place.x));
  const y = Math.min(...places.map(([, place]) => place.y));
  const right = Math.max(...places.map(([, place]) => place.x + nodeWidth));
  const bottom = Math.max(...places.map(([id, place]) => place.y + heightOf(outlines.get(id))));
  return {x, y, width: right - x, height: bottom - y};
}

/** The first place to the right of the wish where a new node covers no other. */
export function freePlace(positions: Positions, outlines: Outlines, wish: Position): Position {
  let {x} = wish;
  for (const [id, other] of [...positions].sort((a, b) => a[1].x - b[1].x)) {
    const isLevel = wish.y < other.y + heightOf(outlines.get(id)) && other.y < wish.y + heightOf(undefined);
    if (isLevel && Math.abs(other.x - x) < nodeWidth + gap.x) x = other.x + nodeWidth + gap.x;
  }
  return {x, y: wish.y};
}
