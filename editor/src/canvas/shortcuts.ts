import {type ReactFlowInstance, useReactFlow} from "@xyflow/react";
import {useEffect} from "react";
import {arrange, deleteParts, duplicate, paste, select, selectAll, selectionAsText} from "../state/commands";
import {chooseGraph, saveGraph} from "../state/files";
import {fitView, notify, showTab, useView} from "../state/view";
import {redo, undo} from "../state/work";
import {searchId} from "./Palette";

interface Shortcut {
  /** Ctrl stands for Command too. */
  keys: string[];
  does: string;
  act: (flow: ReactFlowInstance) => void;
  worksInText?: boolean;
}

function deleteSelection(flow: ReactFlowInstance): void {
  const arrows = flow.getEdges().filter((edge) => edge.selected);
  deleteParts(useView.getState().selection, new Set(arrows.map((edge) => edge.id)));
}

// A field gives its text up when it is left.
function saveAll(): void {
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
  saveGraph();
}

export const shortcuts: Shortcut[] = [
  {keys: ["/"], does: "Search the palette", act: () => document.getElementById(searchId)?.focus()},
  {keys: ["Ctrl+Z"], does: "Undo", act: undo},
  {keys: ["Ctrl+Shift+Z", "Ctrl+Y"], does: "Redo", act: redo},
  {keys: ["Ctrl+A"], does: "Select all", act: selectAll},
  {keys: ["Escape"], does: "Select nothing", act: () => select([])},
  {keys: ["Ctrl+D"], does: "Duplicate", act: duplicate},
  {keys: ["Delete", "Backspace"], does: "Delete", act: deleteSelection},
  {keys: ["L"], does: "Lay out", act: arrange},
  {keys: ["F"], does: "Show the whole graph", act: fitView},
  {keys: ["Ctrl+O"], does: "Open", act: chooseGraph, worksInText: true},
  {keys: ["Ctrl+S"], does: "Save", act: saveAll, worksInText: true},
  {keys: ["R"], does: "Show the Run tab", act: () => showTab("run")},
];

function nameOf({key, ctrlKey, metaKey, shiftKey, altKey}: KeyboardEvent): string {
  const modifiers = ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}` : "";
  return `${altKey ? "Alt+" : ""}${modifiers}${key.length === 1 ? key.toUpperCase() : key}`;
}

const isIn = ({target}: Event, selector: string) => target instanceof Element && target.closest(selector) !== null;
const isInText = (event: Event) => isIn(event, "input:not([type=range], [type=checkbox]), .cm-editor");

function onKey(event: KeyboardEvent, flow: ReactFlowInstance): void {
  const name = nameOf(event);
  const shortcut = shortcuts.find(({keys}) => keys.includes(name));
  const isTyping = isInText(event) || (isIn(event, "select") && !name.startsWith("Ctrl+"));
  if (!shortcut || (isTyping && !shortcut.worksInText)) return;
  event.preventDefault();
  shortcut.act(flow);
}

function onCopy(event: ClipboardEvent): void {
  const text = selectionAsText();
  if (!text || isInText(event) || getSelection()?.toString()) return;
  event.preventDefault();
  event.clipboardData?.setData("text/plain", text);
  if (event.type === "cut") deleteParts(useView.getState().selection);
}

function onPaste(event: ClipboardEvent): void {
  if (isInText(event)) return;
  try {
    paste(event.clipboardData?.getData("text/plain") ?? "");
  } catch {
    notify("The clipboard does not hold nodes.");
  }
}

export function useShortcuts(): void {
  const flow = useReactFlow();
  useEffect(() => {
    const listeners = new AbortController();
    const {signal} = listeners;
    document.addEventListener("keydown", (event) => onKey(event, flow), {signal});
    document.addEventListener("copy", onCopy, {signal});
    document.addEventListener("cut", onCopy, {signal});
    document.addEventListener("paste", onPaste, {signal});
    return () => listeners.abort();
  }, [flow]);
}
