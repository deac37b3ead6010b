// Which saved graph this tab is working on. Each pause in the editing makes a draft, which then goes to the server.
import {create} from "zustand";
import {formatGraph, readGraph} from "../graph/file";
import {emptyWork, type Files, portName, type Work} from "../graph/graph";
import {type Json, parseJson} from "../graph/json";
import {completed} from "../graph/layout";
import {outlineGraph} from "../graph/outline";
import {get, Refusal, remove} from "../server/api";
import type {Revision, SavedWork} from "../server/types";
import {useCatalog} from "./catalog";
import {dropDraft, keepDraft, type Listener, randomId, sendDrafts, useDrafts} from "./drafts";
import {currentWork, edit, startHistory, useHistory} from "./work";

export interface Place {
  id: string;
  /** The revision that the work was made from, or 0. */
  base: number;
}

/** `drafted` is the work as the server or a draft has it, or as it was opened. */
export const usePlace = create<Place & {drafted: Work}>(() => ({id: randomId(), base: 0, drafted: emptyWork}));

// Edits that only add are one revision for this long. One that takes something away always begins another.
const revisionMilliseconds = 60_000;
let revisionEnds = 0;

export function workFrom(name: string, json: Json, files: Files = new Map()): Work {
  const {graph, positions} = readGraph(json);
  return {name, graph, positions: completed(graph, outlineGraph(graph, useCatalog.getState()), positions), files};
}

export const fromSaved = ({name, graph, inputs}: SavedWork) =>
  workFrom(name, parseJson(graph), new Map(inputs.map(({port, file, ...rest}) => [port, {id: file, ...rest}])));

export const asSaved = ({name, graph, positions, files}: Work): SavedWork => ({
  name,
  graph: formatGraph(graph, positions),
  inputs: [...files].map(([port, {id, ...rest}]) => ({port, file: id, ...rest})),
});

function partsOf({graph, files}: Work): string[] {
  return [
    ...graph.nodes.map(({id, fields}) => `${id} ${JSON.stringify(fields.kernel ?? fields.use ?? fields.group)}`),
    ...graph.arrows.map(({output, input}) => `${portName(output)} ${portName(input)}`),
    ...[...files].map(([port, {id}]) => `${port} ${id}`),
    ...graph.kernels.keys(),
    ...graph.groups.keys(),
  ];
}

function summaryOf({graph, files}: Work): string {
  const names = [...new Set([...files.values()].map(({name}) => name))];
  const nodes = `${graph.nodes.length} ${graph.nodes.length === 1 ? "node" : "nodes"}`;
  return [nodes, ...names].join(", ").slice(0, 60);
}

/** Gives whether the browser has the work. */
export function makeDraft(): boolean {
  const [work, {id, base, drafted}] = [currentWork(), usePlace.getState()];
  if (work === drafted) return true;
  const earlier = useDrafts.getState().drafts.get(id);
  const kept = new Set(partsOf(work));
  const goesOn = Date.now() < revisionEnds && partsOf(drafted).every((part) => kept.has(part));
  if (!goesOn) revisionEnds = Date.now() + revisionMilliseconds;
  usePlace.setState({drafted: work});
  const amends = goesOn && earlier?.amends !== false;
  return keepDraft({
    id,
    base: earlier?.base ?? base,
    sent: earlier?.sent,
    summary: summaryOf(work),
    amends,
    ...asSaved(work),
  });
}

const follow: Listener = (id, {name, ...place}) => {
  if (usePlace.getState().id !== id) return;
  usePlace.setState(place);
  if (name !== undefined) useHistory.setState({work: {...currentWork(), name}});
};

export function saveNow(): Promise<void> {
  makeDraft();
  return sendDrafts(follow);
}

/** Leaves the present graph, which stays saved. New work is saved from its first edit, or at once if `isWanted`. */
export function switchTo(work: Work, place: Place = {id: randomId(), base: 0}, isWanted = false): void {
  void saveNow();
  revisionEnds = 0;
  usePlace.setState({...place, drafted: isWanted ? emptyWork : work});
  startHistory(work);
}

export async function fetchSaved(id: string): Promise<[Work, Place]> {
  await saveNow();
  const draft = useDrafts.getState().drafts.get(id);
  if (draft) return [fromSaved(draft), {id, base: draft.base}];
  const saved = await get<Revision & SavedWork>(`graphs/${id}`);
  return [fromSaved(saved), {id, base: saved.revision}];
}

/** It is an edit of the present graph, so the later revisions stay in its history. */
export async function restoreRevision({id, revision}: Revision): Promise<void> {
  const work = fromSaved(await get<SavedWork>(`graphs/${id}/revisions/${revision}`));
  revisionEnds = 0;
  if (usePlace.getState().id === id) edit(() => work);
}

export async function deleteSaved(id: string): Promise<void> {
  await saveNow();
  await remove(`graphs/${id}`);
  dropDraft(id);
  if (usePlace.getState().id === id) switchTo(emptyWork);
}

/** Takes up what another tab has saved since, unless this one has changes of its own. */
export async function catchUpWithServer(): Promise<void> {
  const {id, base} = usePlace.getState();
  const [before, isSaved] = [currentWork(), base > 0];
  try {
    const [work, place] = isSaved ? await fetchSaved(id) : [];
    if (
      work &&
      place &&
      currentWork() === before &&
      usePlace.getState().id === id &&
      place.base > usePlace.getState().base
    )
      switchTo(work, place);
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 404)) throw error;
    usePlace.setState({base: 0, drafted: emptyWork});
  }
  await saveNow();
}
