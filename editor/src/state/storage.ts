// Keeps unsaved work and preferences in the browser, so that they survive a reload.
import {writeGraph} from "../graph/file";
import {type Json, parseJson} from "../graph/json";
import type {StoredFile} from "../server/types";
import {workFrom} from "./files";
import {notify, useView} from "./view";
import {currentWork, useHistory} from "./work";

// Each key ends in its format's version. A later format takes a new key, and reads this one where its own is unset.
const workKey = "weft.work.1";
const preferencesKey = "weft.preferences.1";
const pauseMilliseconds = 300;

interface Kept {
  name: string;
  graph: Json;
  files: [string, StoredFile][];
}

function restore(): void {
  const {theme, showsThumbnails = true} = JSON.parse(localStorage.getItem(preferencesKey) ?? "{}");
  useView.setState({theme, showsThumbnails});
  const text = localStorage.getItem(workKey);
  if (text === null) return;
  const {name, graph, files} = parseJson(text) as unknown as Kept;
  useHistory.setState({work: workFrom(name, graph, new Map(files))});
}

function write(key: string, value: unknown): void {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    notify("The browser cannot keep this work for a reload. Save it to a file.");
  }
}

function keepWork(): void {
  let timer: number | undefined;
  const flush = () => {
    if (timer === undefined) return;
    clearTimeout(timer);
    timer = undefined;
    const {name, graph, positions, files} = currentWork();
    write(workKey, {name, graph: writeGraph(graph, positions), files: [...files]} satisfies Kept);
  };
  useHistory.subscribe(() => (timer ??= setTimeout(flush, pauseMilliseconds)));
  addEventListener("pagehide", flush);
}

export function startStorage(): void {
  try {
    restore();
  } catch {
    notify("The work that this browser kept could not be read.");
  }
  keepWork();
  useView.subscribe(({theme, showsThumbnails}, old) => {
    if (theme !== old.theme || showsThumbnails !== old.showsThumbnails) write(preferencesKey, {theme, showsThumbnails});
  });
}
