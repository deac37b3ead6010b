import {useEffect, useRef, useState} from "react";
import type {End} from "../graph/graph";
import type {Ask} from "../server/latest";
import type {Preview} from "../server/types";
import {Sketch} from "./Sketch";
import {askPreview, describeArray, formatNumber, usePreview} from "./usePreview";

// Thumbnails wait for a pause in the editing and then take turns, to leave the server to the large preview.
const pauseMilliseconds = 400;
let queue: Promise<unknown> = Promise.resolve();

const askInTurn: Ask<Preview> = (question, signal) => {
  const answer = queue.then(() => askPreview(question, signal));
  queue = answer.catch(() => undefined);
  return answer;
};

function Content({preview}: {preview: Preview}) {
  const isSingle = preview.shape.every((extent) => extent === 1);
  if (preview.view === "table") return isSingle ? formatNumber(preview.rows[0]?.[0] ?? null) : describeArray(preview);
  if (preview.view === "line" && isSingle) return formatNumber(preview.y[0] ?? null);
  return <Sketch drawing={preview} />;
}

function LiveThumbnail({end}: {end: End}) {
  const {value, error, isBusy, missing} = usePreview(end, {size: 184}, askInTurn, pauseMilliseconds);
  if (missing.length > 0) return "no data yet";
  if (value) return <Content preview={value} />;
  if (error && !isBusy) return <span title={error}>cannot be computed</span>;
  return isBusy ? "computing…" : "no data yet";
}

/** Computes only while it is in sight, and the canvas is near enough to make it out. */
export function Thumbnail({end, isLegible}: {end: End; isLegible: boolean}) {
  const box = useRef<HTMLDivElement>(null);
  const [isInSight, setInSight] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setInSight(entries.at(-1)?.isIntersecting ?? false));
    if (box.current && isLegible) observer.observe(box.current);
    return () => observer.disconnect();
  }, [isLegible]);
  return (
    <div ref={box} className="thumbnail">
      {isInSight && isLegible && <LiveThumbnail end={end} />}
    </div>
  );
}
