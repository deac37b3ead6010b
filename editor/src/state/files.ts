// Opens and saves graphs, and gives data files to their inputs.
import {formatGraph, readGraph} from "../graph/file";
import {emptyWork, type End, type Position, portName, type Work} from "../graph/graph";
import {type Json, parseJson} from "../graph/json";
import {completed} from "../graph/layout";
import {freeEnds, outlineGraph} from "../graph/outline";
import {get, messageOf, upload} from "../server/api";
import type {StoredFile} from "../server/types";
import {currentOutlines, forgetTypes, useCatalog} from "./catalog";
import {addNode, select} from "./commands";
import {notify, showEditor, useView} from "./view";
import {currentWork, edit, useHistory} from "./work";

export function selectLastNode(): void {
  useView.setState({watched: undefined, isPinned: false});
  select(
    freeEnds(currentOutlines().values(), "outputs")
      .slice(-1)
      .map(([id]) => id),
  );
}

/** It is an edit like any other, so undo brings the earlier work back. */
export function replaceWork(work: Work): void {
  edit(() => work);
  forgetTypes(() => true);
  useView.setState(({openings}) => ({openings: openings + 1, tab: "node", jobId: undefined, notice: undefined}));
  selectLastNode();
  showEditor();
}

export function workFrom(name: string, json: Json, files: Work["files"] = new Map()): Work {
  const {graph, positions} = readGraph(json);
  return {name, graph, positions: completed(graph, outlineGraph(graph, useCatalog.getState()), positions), files};
}

export async function openGraph(file: File): Promise<void> {
  try {
    replaceWork(workFrom(file.name.replace(/\.[^.]*$/, ""), parseJson(await file.text())));
  } catch (error) {
    notify(`${file.name} is not a graph: ${messageOf(error)}`);
  }
}

export function saveGraph(): void {
  const {name, graph, positions} = currentWork();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([formatGraph(graph, positions)], {type: "application/json"}));
  link.download = `${name || "graph"}.json`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function chooseFile(use: (file: File) => unknown, accept = ""): void {
  const input = Object.assign(document.createElement("input"), {type: "file", accept});
  input.addEventListener("change", () => input.files?.[0] && use(input.files[0]));
  input.click();
}

export const chooseGraph = () => chooseFile(openGraph, ".json,.skm");

function markUploading(port: string, isUploading: boolean): void {
  const others = [...useView.getState().uploading].filter((each) => each !== port);
  useView.setState({uploading: new Set(isUploading ? [...others, port] : others)});
}

export async function giveFile(end: End, file: File): Promise<void> {
  const port = portName(end);
  const {openings} = useView.getState();
  markUploading(port, true);
  try {
    const stored = await upload(file);
    const isStillThere = useView.getState().openings === openings && currentOutlines().has(end[0]);
    if (isStillThere) edit((work) => ({...work, files: new Map(work.files).set(port, stored)}));
  } catch (error) {
    notify(`${file.name} was not uploaded: ${messageOf(error)}`);
  } finally {
    markUploading(port, false);
  }
}

const withFilesThat = (work: Work, isKept: (port: string, file: StoredFile) => boolean): Work => ({
  ...work,
  files: new Map([...work.files].filter(([port, file]) => isKept(port, file))),
});

export const takeFile = (end: End) => edit((work) => withFilesThat(work, (port) => port !== portName(end)));

function programFor({name}: File): string {
  if (/\.(mzml(\.gz)?|csv|tsv|txt)$/i.test(name)) return "denoise";
  if (/\.(png|jpe?g)$/i.test(name)) return "blur";
  return /\.pqr$/i.test(name) ? "charge-map" : "copy";
}

const isGraph = (file: File) => /\.(json|skm)$/i.test(file.name);

/** Opens a graph, or gives data to a new node of the program that suits it. */
export async function dropFile(file: File, position: Position): Promise<void> {
  if (isGraph(file)) return openGraph(file);
  const id = addNode({kind: "program", name: programFor(file)}, position);
  const input = currentOutlines().get(id)?.inputs[0];
  if (input) await giveFile([id, input.name], file);
}

export async function startFrom(file: File): Promise<void> {
  if (!isGraph(file)) replaceWork({...emptyWork, name: programFor(file)});
  await dropFile(file, {x: 80, y: 80});
}

/** The server keeps files only for a time, and may have been started afresh. */
export async function dropExpiredFiles(): Promise<void> {
  const held = [...currentWork().files.values()];
  if (held.length === 0) return;
  const kept = new Set((await get<StoredFile[]>("files")).map((file) => file.id));
  const lost = held.filter((file) => !kept.has(file.id));
  if (lost.length === 0) return;
  useHistory.setState({work: withFilesThat(currentWork(), (_port, file) => !lost.includes(file))});
  notify(`The server no longer has ${lost.map((file) => file.name).join(", ")}. Drop it on its input again.`);
}
