// What the browser keeps: the preferences, and for each tab its work, so that a reload needs no server.
import {type Json, parseJson} from "../graph/json";
import type {SavedWork, StoredFile} from "../server/types";
import {adoptDrafts, useDrafts} from "./drafts";
import {asSaved, fromSaved, makeDraft, type Place, saveNow, switchTo, usePlace, workFrom} from "./saving";
import {notify, useView} from "./view";
import {currentWork, startHistory, useHistory} from "./work";

// Each key has its format's version. A later format takes a new key, and migrates what the earlier ones hold.
const preferencesKey = "weft.preferences.1";
const firstWorkKey = "weft.work.1";
const tabKey = `weft.tab.2 ${location.pathname}`;
const pauseMilliseconds = 500;

/** Version 1 kept one work for all tabs, in the browser alone. It becomes a saved graph. */
function migrateWork(): void {
  const text = localStorage.getItem(firstWorkKey);
  if (text === null) return;
  const {name, graph, files} = parseJson(text) as unknown as {name: string; graph: Json; files: [string, StoredFile][]};
  switchTo(
    workFrom(name, graph, new Map(files.map(([port, {id, name, size}]) => [port, {id, name, size}]))),
    undefined,
    true,
  );
  if (makeDraft()) localStorage.removeItem(firstWorkKey);
}

function restoreTab(): void {
  const text = sessionStorage.getItem(tabKey);
  if (text === null) return;
  const {id, base, ...saved} = JSON.parse(text) as Place & SavedWork;
  const work = fromSaved(saved);
  usePlace.setState({id, base, drafted: work});
  startHistory(work);
}

function restorePreferences(): void {
  const {theme, showsThumbnails = true} = JSON.parse(localStorage.getItem(preferencesKey) ?? "{}");
  useView.setState({theme, showsThumbnails});
}

function write(storage: () => Storage, key: string, value: unknown): void {
  try {
    storage().setItem(key, JSON.stringify(value));
  } catch {
    notify("The browser has no room to keep this for a reload.");
  }
}

function keepWork(): void {
  let timer: number | undefined;
  const keepTab = () => {
    const {id, base} = usePlace.getState();
    write(() => sessionStorage, tabKey, {id, base, ...asSaved(currentWork())});
  };
  useHistory.subscribe(() => {
    clearTimeout(timer);
    timer = setTimeout(() => void saveNow(), pauseMilliseconds);
  });
  usePlace.subscribe(() => queueMicrotask(keepTab));
  addEventListener("pagehide", () => {
    makeDraft();
    keepTab();
  });
  addEventListener("beforeunload", (event) => {
    makeDraft();
    if (useDrafts.getState().isAtRisk) event.preventDefault();
  });
}

export function startStorage(): void {
  for (const restore of [restorePreferences, adoptDrafts, restoreTab, migrateWork]) {
    try {
      restore();
    } catch {
      notify("Something that this browser kept could not be read.");
    }
  }
  keepWork();
  useView.subscribe(({theme, showsThumbnails}, old) => {
    if (theme !== old.theme || showsThumbnails !== old.showsThumbnails)
      write(() => localStorage, preferencesKey, {theme, showsThumbnails});
  });
}
