import {useEffect, useRef} from "react";
import uPlot from "uplot";
import {colorOf, useTheme} from "../controls/theme";
import type {Line} from "../server/types";
import {formatNumber} from "./usePreview";

export interface Range {
  from: number;
  to: number;
}

type Zoom = (range: Range | undefined) => void;

const legendHeight = 26;

const font = "11px system-ui, sans-serif";
const digitWidth = 7.5;

const tickText = (tick: number) =>
  Math.abs(tick) >= 1e12 || (tick !== 0 && Math.abs(tick) < 1e-5)
    ? Number(tick.toPrecision(9)).toExponential()
    : String(Number(tick.toPrecision(12)));

/** Marks each peak, and gives its place to the highest few that have room. */
function drawMarks(plot: uPlot, marks: Line["marks"]): void {
  const {ctx, bbox} = plot;
  const ratio = uPlot.pxRatio;
  const labelled: number[] = [];
  Object.assign(ctx, {
    fillStyle: colorOf("bad"),
    font: font.replace("11", String(11 * ratio)),
    textAlign: "center",
    textBaseline: "bottom",
  });
  for (const [place, height] of marks) {
    const [x, y] = [plot.valToPos(place, "x", true), plot.valToPos(height, "y", true)];
    ctx.fillRect(x - 2 * ratio, y - 2 * ratio, 4 * ratio, 4 * ratio);
    if (labelled.length >= 12 || labelled.some((other) => Math.abs(other - x) < 64 * ratio)) continue;
    labelled.push(x);
    ctx.fillText(formatNumber(place, 8), x, Math.max(y - 4 * ratio, bbox.top));
  }
}

type Form = Pick<Line, "x_label" | "y_label" | "falls" | "has_sticks">;

function optionsFor(
  {x_label, y_label, falls, has_sticks}: Form,
  marksOf: () => Line["marks"],
  onZoom: Zoom,
): uPlot.Options {
  const lines = {stroke: colorOf("line"), width: 1};
  const values = (_plot: uPlot, ticks: number[]) => ticks.map(tickText);
  const axis = {stroke: colorOf("muted"), grid: lines, ticks: lines, font, values};
  const readout = (digits: number) => (_plot: uPlot, at: number | null) =>
    at === null ? "–" : formatNumber(at, digits);
  const longest = (texts: string[] | null) => Math.max(4, ...(texts ?? []).map((text) => text.length));
  const space = (_plot: uPlot, _axis: number, from: number, to: number) =>
    30 +
    digitWidth * (2 + Math.max(3, Math.log10(Math.max(Math.abs(from), Math.abs(to)) / Math.min(1, to - from || 1))));
  const zoomToSelection = (plot: uPlot) => {
    const {left, width} = plot.select;
    if (width < 4) return;
    const ends = [plot.posToVal(left, "x"), plot.posToVal(left + width, "x")];
    onZoom({from: Math.min(...ends), to: Math.max(...ends)});
    plot.setSelect({left: 0, top: 0, width: 0, height: 0}, false);
  };
  const drawn = {
    value: readout(6),
    points: {show: false},
    paths: has_sticks ? uPlot.paths.bars?.({size: [0, 1]}) : undefined,
  };
  return {
    width: 0,
    height: 0,
    scales: {x: {time: false, dir: falls ? -1 : 1}},
    axes: [
      {...axis, size: 28, space},
      {...axis, size: (_plot, texts) => 20 + digitWidth * longest(texts)},
    ],
    series: [
      {label: x_label || "x", value: readout(9)},
      {...drawn, label: "before", class: "before", stroke: colorOf("edge"), width: 1},
      {...drawn, label: y_label || "value", stroke: colorOf("accent"), width: 1.25},
    ],
    cursor: {y: false, drag: {x: true, y: false, setScale: false}},
    hooks: {setSelect: [zoomToSelection], draw: [(plot) => drawMarks(plot, marksOf())]},
  };
}

/** The range shown, scaled about a place and then moved. Both are fractions of its width, from the left. */
function rescaled(plot: uPlot, factor: number, about = 0.5, move = 0): Range {
  const {min = 0, max = 1, dir} = plot.scales.x ?? {};
  const from = min + (max - min) * (dir === -1 ? (1 - about) * (1 - factor) - move : about * (1 - factor) + move);
  return {from, to: from + (max - min) * factor};
}

function listen(box: HTMLElement, plot: uPlot, onZoom: Zoom, signal: AbortSignal): void {
  const onWheel = (event: WheelEvent) => {
    event.preventDefault();
    onZoom(rescaled(plot, event.deltaY < 0 ? 0.7 : 1 / 0.7, event.offsetX / plot.over.clientWidth));
  };
  const onKey = ({key}: KeyboardEvent) => {
    if (key === "+" || key === "-") onZoom(rescaled(plot, key === "+" ? 0.5 : 2));
    if (key === "ArrowLeft" || key === "ArrowRight") onZoom(rescaled(plot, 1, 0.5, key === "ArrowLeft" ? -0.25 : 0.25));
    if (key === "0") onZoom(undefined);
  };
  plot.over.addEventListener("wheel", onWheel, {signal, passive: false});
  plot.over.addEventListener("dblclick", () => onZoom(undefined), {signal});
  box.addEventListener("keydown", onKey, {signal});
}

/** Zooming only reports the range, since the detail within it has to come from the server. */
export function LinePlot({line, onZoom}: {line: Line; onZoom: Zoom}) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const marks = useRef(line.marks);
  const theme = useTheme();
  const {x_label, y_label, falls, has_sticks} = line;

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const made = new uPlot(
      optionsFor({x_label, y_label, falls, has_sticks}, () => marks.current, onZoom),
      [[], [], []],
      element,
    );
    const fit = () => made.setSize({width: element.clientWidth, height: element.clientHeight - legendHeight});
    const observer = new ResizeObserver(fit);
    const listeners = new AbortController();
    fit();
    observer.observe(element);
    listen(element, made, onZoom, listeners.signal);
    plot.current = made;
    return () => {
      listeners.abort();
      observer.disconnect();
      made.destroy();
    };
  }, [x_label, y_label, falls, has_sticks, onZoom, theme]);
  useEffect(() => {
    marks.current = line.marks;
    plot.current?.setData([line.x, line.before ?? line.x.map(() => null), line.y]);
  }, [line, onZoom, theme]);

  const [left, right] = (falls ? [line.x.at(-1), line.x[0]] : [line.x[0], line.x.at(-1)]).map((x) =>
    formatNumber(x ?? 0),
  );
  const className = line.before ? "plot" : "plot single";
  return (
    <div ref={box} className={className} role="img" aria-label={`Line plot from ${left} to ${right}`} tabIndex={0} />
  );
}
