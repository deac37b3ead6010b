// What the server's REST API sends and takes. /api/openapi.json describes it in full.
import type {JsonObject} from "../graph/json";

export interface Port {
  name: string;
  help: string;
  type: string;
  /** 0 unless it is a kernel's point. */
  width: number;
}

export interface Parameter {
  name: string;
  help: string;
  default: string;
  kind: "number" | "choice" | "flag";
  /** How many numbers it takes, where 0 is any. */
  count?: number;
  whole?: boolean;
  least?: number;
  most?: number;
  excludes_least?: boolean;
  words?: string[];
}

export interface Description {
  name: string;
  summary: string;
  inputs: Port[];
  outputs: Port[];
  parameters: Parameter[];
  is_operation?: boolean;
}

export interface Diagnostic {
  message: string;
  node?: number;
  part?: "body" | "extra";
  line?: number;
  column?: number;
}

/** What is known of a node's output once its files are given. The usual format is first. */
export interface Inferred {
  type: string;
  formats: string[];
}

export type Verdict = {
  valid: boolean;
  diagnostics: Diagnostic[];
  points?: Record<string, Inferred>;
} & Partial<Description>;

export interface Task {
  program: JsonObject;
  inputs: {port: string; file: string}[];
  columns: string[];
  spectra: string[];
}

export interface Explanation {
  text: string;
  kernels: number;
  fused?: number[][];
}

/** `x` rises, though the axis may have fallen. */
export interface Line {
  view: "line";
  x: number[];
  y: (number | null)[];
  before?: (number | null)[];
  has_before: boolean;
  x_label: string;
  y_label: string;
  falls: boolean;
  has_sticks: boolean;
  marks: [x: number, y: number][];
  infinities: number;
  nans: number;
}

export type Box = [left: number, top: number, width: number, height: number];

export interface Picture {
  view: "image";
  width: number;
  height: number;
  channels: number;
  colours: "rgb" | "grey" | "heat" | "signed";
  pixels: string;
  /** float32, unless the pixels are the values. */
  values?: string;
  least: number;
  most: number;
  is_clipped: boolean;
  box: Box;
  step: number;
  volume?: number[];
  axis?: number;
  slice?: number;
}

export interface Table {
  view: "table";
  rows: (number | string | null)[][];
  columns: string[];
  all_rows: number;
}

export interface Spectrum {
  index: number;
  id: string;
  ms_level?: number;
  retention_time?: number;
}

export type Preview = {type: string; shape: number[]; warnings: string[]; spectrum?: Spectrum} & (
  Line | Picture | Table
);

export interface StoredFile {
  id: string;
  name: string;
  size: number;
}

export interface Column {
  number: number;
  name: string;
}

export interface Revision {
  id: string;
  revision: number;
  created: number;
  name: string;
  summary: string;
}

export interface SavedInput {
  port: string;
  file: string;
  name: string;
  size: number;
  columns?: string;
  spectrum?: number;
}

/** `graph` is a graph file's text. */
export interface SavedWork {
  name: string;
  graph: string;
  inputs: SavedInput[];
}

export interface Device {
  name: string;
  available: boolean;
  description: string;
  running: number;
  queued: number;
}

export interface Job {
  id: string;
  title: string;
  inputs: string[];
  nodes: string[];
  settings: string[];
  columns: string[];
  spectra: string[];
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  device: string;
  progress: number;
  created: number;
  started: number | null;
  ended: number | null;
  outputs: string[];
  error: string | null;
  warnings: string[];
}
