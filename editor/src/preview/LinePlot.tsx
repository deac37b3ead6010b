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

function optionsFor(label: string, onZoom: Zoom): uPlot.Options {
  const lines = {stroke: colorOf("line"), width: 1};
  const axis = {stroke: colorOf("muted"), grid: lines, ticks: lines, font: "11px system-ui, sans-serif"};
  const value = (_plot: uPlot, at: number | null) => (at === null ? "–" : formatNumber(at));
  const values = (_plot: uPlot, ticks: number[]) => ticks.map((tick) => String(Number(tick.toPrecision(9))));
  const zoomToSelection = (plot: uPlot) => {
    const {left, width} = plot.select;
    if (width < 4) return;
    onZoom({from: plot.posToVal(left, "x"), to: plot.posToVal(left + width, "x")});
    plot.setSelect({left: 0, top: 0, width: 0, height: 0}, false);
  };
  return {
    width: 0,
    height: 0,
    scales: {x: {time: false}},
    axes: [
      {...axis, values, size: 28},
      {...axis, values, size: 64},
    ],
    series: [
      {label, value},
      {label: "value", value, stroke: colorOf("accent"), width: 1.25},
    ],
    cursor: {y: false, drag: {x: true, y: false, setScale: false}},
    hooks: {setSelect: [zoomToSelection]},
  };
}

/** The range shown, scaled about a place and then moved. Both are fractions of its width. */
function rescaled(plot: uPlot, factor: number, about = 0.5, move = 0): Range {
  const {min = 0, max = 1} = plot.scales.x ?? {};
  const from = min + (max - min) * (about * (1 - factor) + move);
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
  const theme = useTheme();

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const made = new uPlot(optionsFor(line.x_label || "x", onZoom), [[], []], element);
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
  }, [line.x_label, onZoom, theme]);
  useEffect(() => plot.current?.setData([line.x, line.y]), [line, onZoom, theme]);

  const label = `Line plot from ${formatNumber(line.x[0] ?? 0)} to ${formatNumber(line.x.at(-1) ?? 0)}`;
  return <div ref={box} className="plot" role="img" aria-label={label} tabIndex={0} />;
}
