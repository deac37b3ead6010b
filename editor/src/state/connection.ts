// Notices when the server goes or comes, and learns from it what the editor needs.
import {get, messageOf, useLink} from "../server/api";
import {describeSavedPrograms, loadStandardPrograms} from "./catalog";
import {dropExpiredFiles, selectLastNode} from "./files";
import {notify, useView} from "./view";
import {currentWork, useHistory} from "./work";

async function catchUp(): Promise<void> {
  await loadStandardPrograms();
  if (!useView.getState().watched) selectLastNode();
  describeSavedPrograms(currentWork().graph);
  await dropExpiredFiles();
}

export function startConnection(): void {
  useLink.subscribe((link) => {
    if (link === "connected") catchUp().catch((error: unknown) => notify(messageOf(error)));
  });
  useHistory.subscribe(({work}, old) => {
    if (work.graph !== old.work.graph) describeSavedPrograms(work.graph);
  });
  // The request itself records how it fared.
  const knock = () => get("health").catch(() => undefined);
  void knock();
  setInterval(knock, 2000);
}
