// Opens and downloads graphs, and gives data files to their inputs.
import {withFile} from "../graph/edits";
import {formatGraph, isSavedProgram} from "../graph/file";
import {
  emptyWork,
  type End,
  type GivenFile,
  holdsSpectra,
  isTable,
  nextId,
  type Position,
  portName,
} from "../graph/graph";
import type {Work} from "../graph/graph";
import {parseJson} from "../graph/json";
import type {Area} from "../graph/layout";
import {withFileAndMasses} from "../graph/masses";
import {freeEnds} from "../graph/outline";
import {get, messageOf, upload} from "../server/api";
import type {StoredFile} from "../server/types";
import {currentOutlines, noteTypes} from "./catalog";
import {insert} from "./clipboard";
import {select, withChoice} from "./commands";
import {fetchSaved, type Place, switchTo, usePlace, workFrom} from "./saving";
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

/** The arguments are those of `switchTo`. */
export function openWork(work: Work, place?: Place, isWanted?: boolean): void {
  switchTo(work, place, isWanted);
  noteTypes({});
  useView.setState(({openings}) => ({
    openings: openings + 1,
    tab: "node",
    job: undefined,
    formats: new Map(),
    notice: undefined,
  }));
  selectLastNode();
  showEditor();
}

export const openSaved = async (id: string) => openWork(...(await fetchSaved(id)));

const stemOf = ({name}: File) => name.replace(/\.[^.]*(\.gz)?$/, "");

async function withGraphIn(file: File, take: (work: Work) => void): Promise<void> {
  try {
    take(workFrom(stemOf(file), parseJson(await file.text())));
  } catch (error) {
    notify(`${file.name} is not a graph: ${messageOf(error)}`);
  }
}

export const openGraph = (file: File) => withGraphIn(file, (work) => openWork(work, undefined, true));

/** A saved function takes its file's name. */
function addToGraph({name, graph, positions, files}: Work, sight: Area): void {
  const nodes = isSavedProgram(graph)
    ? graph.nodes.map(({id, fields}) => ({id, fields: {name, ...fields}}))
    : graph.nodes;
  insert({graph: {...graph, nodes}, positions, files}, sight);
}

export const insertGraph = (file: File, sight: Area) => withGraphIn(file, (work) => addToGraph(work, sight));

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

export const chooseGraph = (use: (file: File) => unknown = openGraph) => chooseFile(use, ".json,.skm");

/** Gives nothing if it fails. `target` is a port, or empty for a node that is still to be made. */
async function uploaded(file: File, target = ""): Promise<StoredFile | undefined> {
  const others = () => [...useView.getState().uploading].filter((each) => each !== target);
  useView.setState({uploading: new Set([...others(), target])});
  try {
    return await upload(file);
  } catch (error) {
    notify(`${file.name} was not uploaded: ${messageOf(error)}`);
    return undefined;
  } finally {
    useView.setState({uploading: new Set(others())});
  }
}

export const setFile = (end: End, file: GivenFile | undefined) =>
  edit((work) => withFileAndMasses(work, currentOutlines(), end, file));

export async function giveFile(end: End, file: File): Promise<void> {
  const {openings} = useView.getState();
  const stored = await uploaded(file, portName(end));
  if (stored && useView.getState().openings === openings && currentOutlines().has(end[0])) setFile(end, stored);
}

function takerOf(file: {name: string}): [program: string, input: string] {
  if (/\.(mgf|msp)$/i.test(file.name)) return ["absolute", "x"];
  if (isTable(file) || holdsSpectra(file)) return ["denoise", "signal"];
  if (/\.(png|jpe?g)$/i.test(file.name)) return ["blur", "image"];
  return /\.pqr$/i.test(file.name) ? ["charge-map", "atoms"] : ["copy", "input"];
}

function withTaker(work: Work, file: StoredFile, position: Position): Work {
  const [name, input] = takerOf(file);
  return withFile(withChoice(work, {kind: "use", name}, position), [nextId(work.graph), input], file);
}

const isGraph = (file: File) => /\.(json|skm)$/i.test(file.name);

/** Opens a graph, adds a saved function, or gives data to a new node of the program that suits it. */
export async function dropFile(file: File, position: Position, sight: Area): Promise<void> {
  if (isGraph(file))
    return withGraphIn(file, (work) =>
      isSavedProgram(work.graph) ? addToGraph(work, sight) : openWork(work, undefined, true),
    );
  const {id} = usePlace.getState();
  const stored = await uploaded(file);
  if (!stored || usePlace.getState().id !== id) return;
  edit((work) => withTaker(work, stored, position));
  select([nextId(currentWork().graph) - 1]);
}

export async function startFrom(file: File): Promise<void> {
  if (isGraph(file)) return openGraph(file);
  const stored = await uploaded(file);
  if (stored) openWork(withTaker({...emptyWork, name: stemOf(file)}, stored, {x: 80, y: 80}), undefined, true);
}

/** A file that no saved graph has can be deleted, and the server may have been started afresh. */
export async function dropLostFiles(): Promise<void> {
  const held = [...currentWork().files.values()];
  if (held.length === 0) return;
  const kept = new Set((await get<StoredFile[]>("files")).map((file) => file.id));
  const lost = held.filter((file) => !kept.has(file.id));
  if (lost.length === 0) return;
  useHistory.setState({
    work: {...currentWork(), files: new Map([...currentWork().files].filter(([, file]) => !lost.includes(file)))},
  });
  notify(`The server no longer has ${lost.map((file) => file.name).join(", ")}. Drop it on its input again.`);
}
