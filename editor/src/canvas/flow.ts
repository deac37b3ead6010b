// Mirrors the work as React Flow's nodes and edges. A drag stays here until it ends, and is then one edit.
import {applyNodeChanges, type Edge, type EdgeChange, type Node, type NodeChange} from "@xyflow/react";
import {useCallback, useLayoutEffect, useMemo, useState} from "react";
import {withPositions} from "../graph/edits";
import {portName, type Position} from "../graph/graph";
import {describeEnd, findPoint} from "../graph/outline";
import {useOutlines} from "../state/catalog";
import {select} from "../state/commands";
import {useView} from "../state/view";
import {currentWork, edit, useGraph, useHistory} from "../state/work";
import {typeClass} from "./NodeCard";

function withSelectionChanges<Id>(
  ids: ReadonlySet<Id>,
  changes: (NodeChange | EdgeChange)[],
  read: (id: string) => Id,
) {
  const result = new Set(ids);
  for (const change of changes) {
    if (change.type === "select") result[change.selected ? "add" : "delete"](read(change.id));
  }
  return result;
}

function recordMoves(changes: NodeChange[]): void {
  const moved = new Map<number, Position>();
  for (const change of changes) {
    if (change.type !== "position" || change.dragging || !change.position) continue;
    const old = currentWork().positions.get(Number(change.id));
    if (old?.x !== change.position.x || old.y !== change.position.y) moved.set(Number(change.id), change.position);
  }
  if (moved.size > 0) edit((work) => withPositions(work, moved), `move ${[...moved.keys()].join()}`);
}

export function useFlowNodes() {
  const outlines = useOutlines();
  const positions = useHistory(({work}) => work.positions);
  const selection = useView((view) => view.selection);
  const [nodes, setNodes] = useState<Node[]>([]);

  useLayoutEffect(() => {
    setNodes((before) => {
      const olds = new Map(before.map((node) => [node.id, node]));
      return [...outlines].map(([id, {title}]) => {
        const old = olds.get(String(id));
        const position = (old?.dragging ? old.position : positions.get(id)) ?? {x: 0, y: 0};
        const [selected, ariaLabel] = [selection.has(id), `${title} #${id}`];
        const isSame = old?.position === position && old.selected === selected && old.ariaLabel === ariaLabel;
        return isSame ? old : {data: {}, ...old, id: String(id), type: "card", position, selected, ariaLabel};
      });
    });
  }, [outlines, positions, selection]);

  const onNodesChange = useCallback((changes: NodeChange[]) => {
    setNodes((before) => applyNodeChanges(changes, before));
    recordMoves(changes);
    if (changes.some((change) => change.type === "select")) {
      const {selection, selectedArrows} = useView.getState();
      select(withSelectionChanges(selection, changes, Number), selectedArrows);
    }
  }, []);

  return {nodes, onNodesChange};
}

export function useFlowEdges() {
  const [{arrows}, outlines] = [useGraph(), useOutlines()];
  const selection = useView((view) => view.selectedArrows);
  const edges = useMemo(
    () =>
      arrows.map(({output, input}): Edge => ({
        id: portName(input),
        source: String(output[0]),
        sourceHandle: output[1],
        target: String(input[0]),
        targetHandle: input[1],
        selected: selection.has(portName(input)),
        className: typeClass(findPoint(outlines, "outputs", output)?.data),
        ariaLabel: `Arrow from ${describeEnd(outlines, output)} to ${describeEnd(outlines, input)}`,
      })),
    [arrows, outlines, selection],
  );
  const onEdgesChange = useCallback((changes: EdgeChange[]) => {
    useView.setState(({selectedArrows}) => ({selectedArrows: withSelectionChanges(selectedArrows, changes, String)}));
  }, []);
  return {edges, onEdgesChange};
}
