// Places nodes in columns, so that arrows run from left to right.
import type {Graph, Position, Positions} from "./graph";
import type {Outline, Outlines} from "./outline";

// These follow the sizes in styles/canvas.css.
export const nodeWidth = 200;
const frameHeight = 112;
const rowHeight = 26;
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

export function layOut(graph: Graph, outlines: Outlines): Positions {
  const sources = neighbours(graph, "input");
  const columns: number[][] = [];
  for (const [id, depth] of depths(sources, neighbours(graph, "output"))) (columns[depth] ??= []).push(id);

  const positions = new Map<number, Position>();
  const levelOfSources = (id: number) => {
    const levels = (sources.get(id) ?? []).flatMap((source) => positions.get(source)?.y ?? []);
    return levels.length > 0 ? levels.reduce((a, b) => a + b) / levels.length : 0;
  };
  columns.forEach((column, depth) => {
    let free = 0;
    for (const {id, level} of column.map((id) => ({id, level: levelOfSources(id)})).sort((a, b) => a.level - b.level)) {
      const y = Math.max(free, level);
      positions.set(id, {x: depth * (nodeWidth + gap.x), y});
      free = y + heightOf(outlines.get(id)) + gap.y;
    }
  });
  return positions;
}

/** Keeps the positions given, and lays the other nodes out below them. */
export function completed(graph: Graph, outlines: Outlines, given: Positions): Positions {
  const top = [...given].reduce((low, [id, {y}]) => Math.max(low, y + heightOf(outlines.get(id)) + gap.y), 0);
  return new Map([...layOut(graph, outlines)].map(([id, {x, y}]) => [id, given.get(id) ?? {x, y: y + top}]));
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
