import {Background, type Connection, Controls, type Edge, MiniMap, type OnConnectEnd, ReactFlow} from "@xyflow/react";
import {getViewportForBounds, SelectionMode, useReactFlow, useStore, useStoreApi} from "@xyflow/react";
import {type DragEvent, useEffect} from "react";
import {useTheme} from "../controls/theme";
import {withArrow} from "../graph/arrows";
import type {End} from "../graph/graph";
import {boundsOf, nodeWidth} from "../graph/layout";
import {currentOutlines} from "../state/catalog";
import {addNode, type Choice, connect} from "../state/commands";
import {dropFile} from "../state/files";
import {notify, useView} from "../state/view";
import {currentWork} from "../state/work";
import {useFlowEdges, useFlowNodes} from "./flow";
import {NodeCard} from "./NodeCard";
import {choiceFormat} from "./Palette";
import {useShortcuts} from "./shortcuts";
import {useSight} from "./sight";

const nodeTypes = {card: NodeCard};
const minZoom = 0.02;
const fitOptions = {maxZoom: 1, padding: 0.15};
const multiSelectionKeys = ["Control", "Meta"];
const minimapSize = {width: 130, height: 80};

function isValidConnection({source, sourceHandle, target, targetHandle}: Connection | Edge): boolean {
  const output: End = [Number(source), sourceHandle ?? ""];
  const input: End = [Number(target), targetHandle ?? ""];
  return !("refusal" in withArrow(currentWork(), currentOutlines(), output, input));
}

// React Flow's onConnect is silent about arrows that are not valid, and those need their reason told.
const onConnectEnd: OnConnectEnd = (_event, {fromHandle, toHandle}) => {
  if (!fromHandle || !toHandle) return;
  const from: End = [Number(fromHandle.nodeId), fromHandle.id ?? ""];
  const to: End = [Number(toHandle.nodeId), toHandle.id ?? ""];
  if (fromHandle.type === toHandle.type) {
    if (String(from) !== String(to)) notify("An arrow goes from an output to an input.");
  } else if (fromHandle.type === "source") {
    connect(from, to);
  } else {
    connect(to, from);
  }
};

// React Flow's own fitView would see the nodes as they were before the edit that asks for it.
function useFitting(): void {
  const store = useStoreApi();
  const isReady = useStore(({panZoom, width}) => panZoom !== null && width > 0);
  const fits = useView((view) => view.fits);
  useEffect(() => {
    const {panZoom, width, height} = store.getState();
    const {positions} = currentWork();
    if (!isReady || positions.size === 0) return;
    const bounds = boundsOf(positions, currentOutlines());
    void panZoom?.setViewport(
      getViewportForBounds(bounds, width, height, minZoom, fitOptions.maxZoom, fitOptions.padding),
    );
  }, [store, isReady, fits]);
}

// The canvas keeps the browser from doing this, and the keys would go on serving the last field or selected text.
function takeFocus(): void {
  if (document.activeElement instanceof HTMLElement && !document.activeElement.closest(".canvas"))
    document.activeElement.blur();
  getSelection()?.removeAllRanges();
}

export function Canvas() {
  const flow = useReactFlow();
  const {nodes, onNodesChange} = useFlowNodes();
  const {edges, onEdgesChange} = useFlowEdges();
  const isFar = useStore(({transform}) => transform[2] < 0.3);
  const isUploading = useView(({uploading}) => uploading.has(""));
  const sight = useSight();
  useShortcuts();
  useFitting();

  function onDrop({dataTransfer, clientX, clientY}: DragEvent) {
    const {x, y} = flow.screenToFlowPosition({x: clientX, y: clientY});
    const position = {x: x - nodeWidth / 2, y: y - 16};
    const choice = dataTransfer.getData(choiceFormat);
    if (choice) addNode(JSON.parse(choice) as Choice, position);
    else if (dataTransfer.files[0]) void dropFile(dataTransfer.files[0], position, sight());
  }

  return (
    <section
      className={isFar ? "canvas far" : "canvas"}
      aria-label="Canvas"
      onDrop={onDrop}
      onPointerDownCapture={takeFocus}
    >
      <ReactFlow
        {...{nodes, edges, nodeTypes, onNodesChange, onEdgesChange, isValidConnection, onConnectEnd}}
        colorMode={useTheme()}
        minZoom={minZoom}
        connectOnClick={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        selectionMode={SelectionMode.Partial}
        multiSelectionKeyCode={multiSelectionKeys}
        attributionPosition="top-right"
      >
        {!isFar && <Background gap={20} />}
        <Controls showInteractive={false} fitViewOptions={fitOptions} />
        {nodes.length > 0 && <MiniMap pannable zoomable style={minimapSize} />}
      </ReactFlow>
      {isUploading && <p className="uploading">Uploading…</p>}
      {nodes.length === 0 && <p className="empty">Add a node from the palette, or drop a data file or a graph here.</p>}
    </section>
  );
}
