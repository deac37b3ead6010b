import {Handle, type NodeProps, Position, useStore, useUpdateNodeInternals} from "@xyflow/react";
import {memo, useEffect, useRef} from "react";
import {useFileDrop} from "../controls/drop";
import {IconButton} from "../controls/IconButton";
import {type End, portName, sameEnd} from "../graph/graph";
import {baseOf, baseTypes} from "../graph/kernel";
import type {Outline, Point} from "../graph/outline";
import {Thumbnail} from "../preview/Thumbnail";
import {useOutlines} from "../state/catalog";
import {watch} from "../state/commands";
import {chooseFile, giveFile} from "../state/files";
import {useView} from "../state/view";
import {useFiles, useHistory} from "../state/work";

export const typeClass = (data = "") => `type-${baseTypes.includes(baseOf(data)) ? baseOf(data) : "any"}`;

export function FileButton({end, tabIndex}: {end: End; tabIndex?: number}) {
  const port = portName(end);
  const file = useHistory(({work}) => work.files.get(port));
  const isUploading = useView((view) => view.uploading.has(port));
  return (
    <button
      className={`file nodrag ${file ? "given" : ""}`}
      tabIndex={tabIndex}
      title={file?.name}
      aria-label={`File for ${port}: ${file?.name ?? "none"}`}
      onClick={() => chooseFile((chosen) => giveFile(end, chosen))}
    >
      {isUploading ? "uploading…" : (file?.name ?? "drop a file")}
    </button>
  );
}

function InputRow({id, point}: {id: number; point: Point}) {
  const end: End = [id, point.name];
  const drop = useFileDrop(point.isJoined ? undefined : (file) => giveFile(end, file));
  return (
    <div className={`point input ${typeClass(point.data)}`} title={point.help || point.data} {...drop}>
      <Handle type="target" position={Position.Left} id={point.name} />
      <span>{point.name}</span>
      {point.isJoined ? <small>{point.data}</small> : <FileButton end={end} tabIndex={-1} />}
    </div>
  );
}

function OutputRow({id, point, isAlone}: {id: number; point: Point; isAlone: boolean}) {
  const end: End = [id, point.name];
  const isWatched = useView(({watched}) => watched !== undefined && sameEnd(watched, end));
  return (
    <div className={`point output ${typeClass(point.data)}`} title={point.help || point.data}>
      <small>{point.data}</small>
      <span>{point.name}</span>
      <IconButton
        icon="eye"
        label={`Preview ${portName(end)}`}
        pressed={isWatched}
        tabIndex={isAlone ? -1 : 0}
        onClick={() => watch(end)}
      />
      <Handle type="source" position={Position.Right} id={point.name} />
    </div>
  );
}

/** React Flow measures handles when a node's size changes, but not when they are only renamed. */
function useHandleNames({node, inputs, outputs}: Outline): void {
  const update = useUpdateNodeInternals();
  const names = JSON.stringify([inputs, outputs].map((points) => points.map((point) => point.name)));
  const measured = useRef(names);
  useEffect(() => {
    if (measured.current !== names) update(String(node.id));
    measured.current = names;
  }, [names, node.id, update]);
}

function NodeThumbnail({outline: {node, outputs}}: {outline: Outline}) {
  const isLegible = useStore(({transform}) => transform[2] >= 0.45);
  const watchedName = useView(({watched}) => (watched?.[0] === node.id ? watched[1] : undefined));
  const shown = outputs.find((point) => point.name === watchedName) ?? outputs[0];
  return shown && <Thumbnail key={shown.name} end={[node.id, shown.name]} isLegible={isLegible} />;
}

function Card({outline}: {outline: Outline}) {
  const {id} = outline.node;
  const files = useFiles();
  const hasProblem = useView(({problems}) => problems.some((problem) => problem.node === id));
  const fusions = useView(({fused}) => fused.flatMap((ids, group) => (ids.includes(id) ? [group + 1] : [])).join(", "));
  const showsThumbnails = useView((view) => view.showsThumbnails);
  const free = outline.inputs.filter((point) => !point.isJoined);
  const taker = free.find((point) => !files.has(portName([id, point.name]))) ?? free[0];
  const drop = useFileDrop(taker && ((file) => giveFile([id, taker.name], file)));
  useHandleNames(outline);
  return (
    <div className={`card ${outline.kind} ${hasProblem ? "faulty" : ""}`} {...drop}>
      {fusions && <span className={`fused group-${(parseInt(fusions) - 1) % 4}`}>fused: {fusions}</span>}
      <header>
        <strong title={outline.title}>{outline.title}</strong>
        <small>{hasProblem ? `error in #${id}` : `#${id}`}</small>
      </header>
      {outline.inputs.map((point) => (
        <InputRow key={point.name} id={id} point={point} />
      ))}
      {outline.outputs.map((point) => (
        <OutputRow key={point.name} id={id} point={point} isAlone={outline.outputs.length === 1} />
      ))}
      {showsThumbnails && outline.kind !== "unknown" && <NodeThumbnail outline={outline} />}
    </div>
  );
}

function CardById({id}: NodeProps) {
  const outline = useOutlines().get(Number(id));
  return outline && <Card outline={outline} />;
}

// The other props change with every step of a drag, and the card uses none of them.
export const NodeCard = memo(CardById, (a, b) => a.id === b.id);
