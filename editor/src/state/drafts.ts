// Changes that the server does not have yet. The browser keeps each until it does, so a closed tab loses none.
import {create} from "zustand";
import {get, messageOf, put, Refusal} from "../server/api";
import type {Revision, SavedWork} from "../server/types";
import {notify} from "./view";

export interface Draft extends SavedWork {
  id: string;
  /** The revision that it was made from, or 0. */
  base: number;
  summary: string;
  /** Whether it may replace that revision in the history. */
  amends: boolean;
  /** The checksum of what was sent last, to which no answer has come. */
  sent?: number;
}

interface Drafts {
  /** By the graph's id. */
  drafts: ReadonlyMap<string, Draft>;
  /** Why the server has not taken them. */
  fault?: string;
  /** Whether the browser has had no room for one. */
  isAtRisk?: boolean;
}

export const useDrafts = create<Drafts>(() => ({drafts: new Map()}));

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("");

// The number is the format's version. Several servers may share an origin, under different paths.
const prefix = `weft.draft.2 ${location.pathname} `;
const page = randomId();

function checksumOf({name, graph, inputs}: SavedWork): number {
  const text = JSON.stringify([
    name,
    graph,
    inputs.map(({port, file, columns, spectrum}) => [port, file, columns, spectrum]),
  ]);
  let sum = 0;
  for (let at = 0; at < text.length; ++at) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) | 0;
  return sum;
}

/** Gives whether the browser has it too. */
export function keepDraft(draft: Draft): boolean {
  useDrafts.setState(({drafts}) => ({drafts: new Map(drafts).set(draft.id, draft)}));
  try {
    localStorage.setItem(`${prefix}${page} ${draft.id}`, JSON.stringify(draft));
    return true;
  } catch {
    useDrafts.setState({isAtRisk: true});
    return false;
  }
}

export function dropDraft(id: string): void {
  useDrafts.setState(({drafts}) => ({drafts: new Map([...drafts].filter(([each]) => each !== id))}));
  localStorage.removeItem(`${prefix}${page} ${id}`);
}

const asCopy = (draft: Draft): Draft => ({
  ...draft,
  id: randomId(),
  base: 0,
  name: `${draft.name} (copy)`,
  sent: undefined,
});

/** Takes over those of earlier pages. */
export function adoptDrafts(): void {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(prefix))) {
    const draft = JSON.parse(localStorage.getItem(key) ?? "") as Draft;
    if (keepDraft(useDrafts.getState().drafts.has(draft.id) ? asCopy(draft) : draft)) localStorage.removeItem(key);
  }
}

/** Told what has become of a graph: its revision, or the copy that holds its draft. */
export type Listener = (id: string, now: {id: string; base: number; name?: string}) => void;

const latestOf = (draft: Draft) => useDrafts.getState().drafts.get(draft.id) ?? draft;

// The other revision is this page's own if only the answer to it was lost.
async function settleConflict(draft: Draft, tell: Listener): Promise<void> {
  const theirs = await get<Revision & SavedWork>(`graphs/${draft.id}`);
  const next =
    checksumOf(theirs) === draft.sent
      ? {...latestOf(draft), base: theirs.revision, amends: false}
      : asCopy(latestOf(draft));
  dropDraft(draft.id);
  keepDraft(next);
  tell(draft.id, {id: next.id, base: next.base, name: next.id === draft.id ? undefined : next.name});
  if (next.id !== draft.id) notify(`${draft.name} was changed elsewhere too. Your changes are saved as ${next.name}.`);
}

async function send(draft: Draft, tell: Listener): Promise<void> {
  const sent = checksumOf(draft);
  keepDraft({...draft, sent});
  try {
    const {revision: base} = await put<{revision: number}>(`graphs/${draft.id}`, draft);
    if (checksumOf(latestOf(draft)) === sent) dropDraft(draft.id);
    else keepDraft({...latestOf(draft), base, sent: undefined});
    tell(draft.id, {id: draft.id, base});
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 409)) throw error;
    await settleConflict(draft, tell);
  }
}

const firstDraft = () => [...useDrafts.getState().drafts.values()][0];

let sending = Promise.resolve();

/** Sends all drafts, one at a time. It never rejects. */
export function sendDrafts(tell: Listener): Promise<void> {
  return (sending = sending.then(async () => {
    try {
      for (let draft = firstDraft(); draft; draft = firstDraft()) await send(draft, tell);
      useDrafts.setState({fault: undefined, isAtRisk: false});
    } catch (error) {
      useDrafts.setState({fault: messageOf(error)});
    }
  }));
}
