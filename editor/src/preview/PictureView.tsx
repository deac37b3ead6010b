import {useMemo, useState} from "react";
import type {Box, Picture} from "../server/types";
import {gradientOf} from "./paint";
import {Sketch} from "./Sketch";
import {formatNumber} from "./usePreview";

/** In elements of the whole image. */
type Spot = [column: number, row: number];

/** The canvas is centred in its frame, as large as fits. */
function spotAt({clientX, clientY, currentTarget}: React.MouseEvent, {width, height, box, step}: Picture): Spot {
  const frame = currentTarget.getBoundingClientRect();
  const scale = Math.min(frame.width / width, frame.height / height);
  const within = (at: number, start: number, room: number, pixels: number) =>
    step * ((at - start - room / 2) / scale + pixels / 2);
  return [
    box[0] + within(clientX, frame.left, frame.width, width),
    box[1] + within(clientY, frame.top, frame.height, height),
  ];
}

/** The box scaled about a spot. The server keeps it within the image. */
function rescaled([left, top, width, height]: Box, factor: number, [column, row]: Spot): Box {
  const [across, down] = [Math.max(2, Math.ceil(width * factor)), Math.max(2, Math.ceil(height * factor))];
  return [
    Math.round(column - ((column - left) * across) / width),
    Math.round(row - ((row - top) * down) / height),
    across,
    down,
  ];
}

function boxBetween(a: Spot, b: Spot): Box {
  const [left, top] = [Math.floor(Math.min(a[0], b[0])), Math.floor(Math.min(a[1], b[1]))];
  return [left, top, Math.ceil(Math.max(a[0], b[0])) - left, Math.ceil(Math.max(a[1], b[1])) - top];
}

function boxAfterKey(key: string, box: Box): Box | undefined {
  const [left, top, width, height] = box;
  if (key === "+" || key === "-") return rescaled(box, key === "+" ? 0.5 : 2, [left + width / 2, top + height / 2]);
  const [across, down] = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[key] ?? [];
  if (across === undefined || down === undefined) return undefined;
  return [left + across * Math.ceil(width / 4), top + down * Math.ceil(height / 4), width, height];
}

function Readout({picture, spot}: {picture: Picture; spot?: Spot}) {
  const {width, height, channels, box, step, pixels, values} = picture;
  const isPointedAt = spot !== undefined;
  const numbers = useMemo(() => {
    const bytes = Uint8Array.from(isPointedAt ? atob(values ?? pixels) : "", (letter) => letter.charCodeAt(0));
    return values ? new Float32Array(bytes.buffer) : bytes;
  }, [isPointedAt, values, pixels]);
  const [x, y] = spot ? [Math.floor((spot[0] - box[0]) / step), Math.floor((spot[1] - box[1]) / step)] : [-1, -1];
  if (x < 0 || y < 0 || x >= width || y >= height) return <output>drag or scroll to zoom</output>;
  const own = Array.from(numbers.subarray(channels * (y * width + x), channels * (y * width + x + 1)), (each) =>
    formatNumber(each),
  );
  return (
    <output>
      {step > 1 && "near "}row {box[1] + y * step}, column {box[0] + x * step}: {own.join(", ")}
    </output>
  );
}

const names = {rgb: "Image", grey: "Grey image", heat: "Heat map", signed: "Heat map"};

export function PictureView({picture, onZoom}: {picture: Picture; onZoom: (box: Box | undefined) => void}) {
  const [spot, setSpot] = useState<Spot>();
  const [drag, setDrag] = useState<{spot: Spot; from: [number, number]; to: [number, number]}>();
  const {colours, box, is_clipped} = picture;
  const inFrame = ({clientX, clientY, currentTarget}: React.MouseEvent): [number, number] => {
    const {left, top} = currentTarget.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const [left, top, width, height] = drag ? boxBetween(drag.from, drag.to) : [];
  return (
    <div className="picture">
      <div
        className="frame"
        role="img"
        aria-label={`${names[colours]} of ${box[3]} rows and ${box[2]} columns`}
        tabIndex={0}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag({spot: spotAt(event, picture), from: inFrame(event), to: inFrame(event)});
        }}
        onPointerMove={(event) => {
          setSpot(spotAt(event, picture));
          if (drag) setDrag({...drag, to: inFrame(event)});
        }}
        onPointerUp={(event) => {
          if (drag && Math.min(width ?? 0, height ?? 0) > 4) onZoom(boxBetween(drag.spot, spotAt(event, picture)));
          setDrag(undefined);
        }}
        onPointerLeave={() => setSpot(undefined)}
        onWheel={(event) => onZoom(rescaled(box, event.deltaY < 0 ? 0.7 : 1 / 0.7, spotAt(event, picture)))}
        onDoubleClick={() => onZoom(undefined)}
        onKeyDown={({key}) => (key === "0" || boxAfterKey(key, box)) && onZoom(boxAfterKey(key, box))}
      >
        <Sketch drawing={picture} />
        {drag && <div className="band" style={{left, top, width, height}} />}
      </div>
      {colours !== "rgb" && (
        <div className="scale" style={{borderImageSource: gradientOf(colours)}}>
          <span>{(is_clipped ? "≥ " : "") + formatNumber(picture.most, 4)}</span>
          <span>{(is_clipped ? "≤ " : "") + formatNumber(picture.least, 4)}</span>
        </div>
      )}
      <Readout picture={picture} spot={spot} />
    </div>
  );
}
