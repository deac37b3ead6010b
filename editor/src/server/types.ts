// What the server's REST API sends and takes. /api/openapi.json describes it in full.

export interface Port {
  name: string;
  help: string;
  type: string;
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
}

export interface Diagnostic {
  message: string;
  node?: number;
  part?: "body" | "extra";
  line?: number;
  column?: number;
}

export type Verdict = {diagnostics: Diagnostic[]} & ({valid: false} | ({valid: true} & Description));

export interface Explanation {
  text: string;
  kernels: number;
  fused?: number[][];
}

export interface Line {
  view: "line";
  x: number[];
  y: (number | null)[];
  x_label: string;
}

export interface Picture {
  view: "image";
  width: number;
  height: number;
  channels: number;
  pixels: string;
  least: number;
  most: number;
}

export interface Table {
  view: "table";
  rows: (number | string | boolean | null)[][];
}

export type Preview = {type: string; shape: number[]; seconds: number; warnings: string[]} & (Line | Picture | Table);

export interface StoredFile {
  id: string;
  name: string;
  size: number;
}

export interface Input {
  port: string;
  file: string;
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
  program: string;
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
