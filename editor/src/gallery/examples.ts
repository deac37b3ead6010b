import fanScaleAdd from "../../../examples/graphs/fan-scale-add.json";
import mandelbrot from "../../../examples/graphs/mandelbrot.json";
import type {Json} from "../graph/json";
import {makeKernel} from "../graph/kernel";
import type {Drawing} from "../preview/Sketch";
import * as data from "./data";

export interface Example {
  name: string;
  title: string;
  summary: string;
  graph: Json;
  /** By port. */
  files: () => Record<string, File>;
  cover: () => Drawing;
}

function lineCover(at: (t: number) => number): Drawing {
  const x = data.series(600, (index) => index / 600);
  return {view: "line", x, y: x.map(at)};
}

/** The function's values are from 0 to 1. */
function heatCover(at: (x: number, y: number) => number): Drawing {
  const [width, height] = [240, 120];
  const levels = data.grid(width, height, (x, y) => Math.max(0, Math.min(255, Math.round(255 * at(x, y)))));
  const pixels = btoa(levels.map((level) => String.fromCharCode(level)).join(""));
  return {view: "image", width, height, channels: 1, colours: "heat", pixels};
}

const denoise: Example = {
  name: "denoise",
  title: "Denoise a spectrum",
  summary: "Move the threshold, and see the noise go while the peaks stay.",
  graph: {weft: 1, nodes: [[0, {use: "denoise"}]]},
  files: () => ({"0.signal": new File([data.spectrumText(20_000)], "spectrum.csv")}),
  cover() {
    const next = data.noise();
    return lineCover((t) => data.intensityAt(t) + (t < 0.5 ? 30 * next() : 0));
  },
};

const slope = makeKernel(
  `int x = get_global_id(0);
int y = get_global_id(1);
int w = get_global_size(0);
float here = image[y * w + x];
float left = image[y * w + max(x - 1, 0)];
float up = image[max(y - 1, 0) * w + x];
edges[y * w + x] = hypot(here - left, here - up);`,
  [
    {name: "image", role: "input", data: "float"},
    {name: "edges", role: "output", data: "float"},
  ],
);

const edges: Example = {
  name: "edges",
  title: "Find edges",
  summary: "A standard blur, and then a short kernel that you can edit.",
  graph: {
    weft: 1,
    kernels: {slope},
    nodes: [
      [0, {use: "blur", set: {sigma: 3}}],
      [1, {kernel: "slope"}],
    ],
    arrows: [{output: [0, "blurred"], input: [1, "image"]}],
  },
  files() {
    const next = data.noise();
    const pixels = data.grid(512, 256, (x, y) => data.shapesAt(x, y) + 0.1 * next());
    return {"0.image": data.npyFile("shapes.npy", [256, 512], pixels)};
  },
  cover: () => heatCover(data.shapesAt),
};

const magnitude = makeKernel("int i = get_global_id(0);\nsize[i] = length(z[i]);", [
  {name: "z", role: "input", data: "float2"},
  {name: "size", role: "output", data: "float"},
]);

const frequencies: Example = {
  name: "frequencies",
  title: "Pick out two tones",
  summary: "A Fourier transform finds them under noise. Drag over the plot to zoom.",
  graph: {
    weft: 1,
    kernels: {magnitude},
    nodes: [
      [0, {use: "fft"}],
      [1, {kernel: "magnitude"}],
    ],
    arrows: [{output: [0, "spectrum"], input: [1, "z"]}],
  },
  files() {
    const next = data.noise();
    const samples = data.series(4096, (index) => data.chordAt(index / 4096) + 2 * next());
    return {"0.signal": data.npyFile("tones.npy", [4096], samples)};
  },
  cover: () => lineCover((t) => data.chordAt(t / 25)),
};

const potential: Example = {
  name: "potential",
  title: "Map a potential",
  summary: "A slice of the Coulomb field above a ring of charges.",
  graph: {weft: 1, nodes: [[0, {use: "charge-map", set: {spacing: 0.1, origin: [-9, -18, 2], shape: [180, 360, 1]}}]]},
  files: () => ({"0.atoms": data.npyFile("ring.npy", [data.ring.length, 4], data.ring.flat())}),
  cover: () => heatCover((x, y) => 0.5 + 1.2 * data.potentialAt(18 * y - 9, 36 * x - 18, 2)),
};

const fractal: Example = {
  name: "mandelbrot",
  title: "Draw the Mandelbrot set",
  summary: "A loop whose length depends on the data. Change its limit or its formula.",
  graph: {...mandelbrot, nodes: [[0, {kernel: "escape", set: {limit: 40}}]]},
  files: () => ({"0.c": data.npyFile("plane.npy", [300, 600, 2], data.grid(600, 300, data.planeAt))}),
  cover: () => heatCover((x, y) => data.escapeSteps(data.planeAt(x, y), 24) / 24),
};

const pairAt = (t: number) => [Math.sin(12 * t), Math.sin(150 * t) / 64] as const;

const fusion: Example = {
  name: "fan-scale-add",
  title: "Fuse three nodes",
  summary: "They become one kernel. The Compiled tab shows its code.",
  graph: fanScaleAdd,
  files() {
    const pairs = data.series(4096, (index) => index / 4096).flatMap(pairAt);
    return {"0.pair": data.npyFile("pairs.npy", [4096, 2], pairs)};
  },
  cover: () => lineCover((t) => pairAt(t)[0] + 16 * pairAt(t)[1]),
};

export const examples = [denoise, edges, frequencies, potential, fractal, fusion];
