// Notices when the server goes or comes, and learns from it what the editor needs.
import {get, messageOf, useLink} from "../server/api";
import {describeContents, loadStandardPrograms, useCatalog} from "./catalog";
import {select} from "./commands";
import {useDrafts} from "./drafts";
import {dropLostFiles, selectLastNode} from "./files";
import {catchUpWithServer, saveNow} from "./saving";
import {notify, useView} from "./view";
import {currentWork, useHistory} from "./work";

async function catchUp(): Promise<void> {
  await loadStandardPrograms();
  if (!useView.getState().watched) selectLastNode();
  describeContents(currentWork().graph);
  await catchUpWithServer();
  await dropLostFiles();
}

export function startConnection(): void {
  useLink.subscribe((link) => {
    if (link === "connected") catchUp().catch((error: unknown) => notify(messageOf(error)));
  });
  useHistory.subscribe(({work}, old) => {
    if (work.graph !== old.work.graph) describeContents(work.graph);
  });
  // A group or a saved function has no outputs to show until it has been described.
  useCatalog.subscribe(({described}, old) => {
    if (described !== old.described) select(useView.getState().selection, useView.getState().selectedArrows);
  });
  setInterval(() => useDrafts.getState().fault && void saveNow(), 5000);
  // The request itself records how it fared.
  const knock = () => get("health").catch(() => undefined);
  void knock();
  setInterval(knock, 2000);
}
