import {useEffect} from "react";
import type {Area} from "../graph/layout";
import {duplicate, paste, selectionAsText} from "../state/clipboard";
import {arrange, deleteSelection, groupSelection, join, select, selectAll, selectedOutlines} from "../state/commands";
import {ungroupSelection} from "../state/commands";
import {chooseGraph, saveGraph} from "../state/files";
import {fitView, notify, showTab} from "../state/view";
import {redo, undo} from "../state/work";
import {searchId} from "./Palette";
import {useSight} from "./sight";

interface Shortcut {
  /** Ctrl stands for Command too. */
  keys: string[];
  does: string;
  act: (sight: Area) => void;
  worksInText?: boolean;
}

/** Joins two selected nodes, in their order. For one, it goes to the list of its first input's sources. */
function joinSelection(): void {
  const [first, second] = selectedOutlines();
  if (first && second) return join(first.node.id, second.node.id);
  showTab("node");
  setTimeout(() => document.querySelector<HTMLElement>(".source select")?.focus());
}

// A field gives its text up when it is left.
function saveAll(): void {
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
  saveGraph();
}

export const shortcuts: Shortcut[] = [
  {keys: ["/"], does: "Search the palette", act: () => document.getElementById(searchId)?.focus()},
  {keys: ["J"], does: "Join two nodes, or choose a node's source", act: joinSelection},
  {keys: ["Ctrl+G"], does: "Group", act: groupSelection},
  {keys: ["Ctrl+Shift+G"], does: "Ungroup", act: ungroupSelection},
  {keys: ["Ctrl+Z"], does: "Undo", act: undo},
  {keys: ["Ctrl+Shift+Z", "Ctrl+Y"], does: "Redo", act: redo},
  {keys: ["Ctrl+A"], does: "Select all", act: selectAll},
  {keys: ["Escape"], does: "Select nothing", act: () => select([])},
  {keys: ["Ctrl+D"], does: "Duplicate", act: duplicate},
  {keys: ["Delete", "Backspace"], does: "Delete", act: deleteSelection},
  {keys: ["L"], does: "Lay out", act: arrange},
  {keys: ["F"], does: "Show the whole graph", act: fitView},
  {keys: ["Ctrl+O"], does: "Open", act: () => chooseGraph(), worksInText: true},
  {keys: ["Ctrl+S"], does: "Save", act: saveAll, worksInText: true},
  {keys: ["R"], does: "Show the Run tab", act: () => showTab("run")},
];

function nameOf({key, ctrlKey, metaKey, shiftKey, altKey}: KeyboardEvent): string {
  const modifiers = ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}` : "";
  return `${altKey ? "Alt+" : ""}${modifiers}${key.length === 1 ? key.toUpperCase() : key}`;
}

const isIn = ({target}: Event, selector: string) => target instanceof Element && target.closest(selector) !== null;
const isInText = (event: Event) => isIn(event, "input:not([type=range], [type=checkbox]), .cm-editor");

function onKey(event: KeyboardEvent, sight: Area): void {
  const name = nameOf(event);
  const shortcut = shortcuts.find(({keys}) => keys.includes(name));
  const isTyping = isInText(event) || (isIn(event, "select") && !name.startsWith("Ctrl+"));
  if (!shortcut || (isTyping && !shortcut.worksInText)) return;
  event.preventDefault();
  shortcut.act(sight);
}

function onCopy(event: ClipboardEvent): void {
  const text = selectionAsText();
  if (!text || isInText(event) || getSelection()?.toString()) return;
  event.preventDefault();
  event.clipboardData?.setData("text/plain", text);
  if (event.type === "cut") deleteSelection();
}

function onPaste(event: ClipboardEvent, sight: Area): void {
  if (isInText(event)) return;
  try {
    paste(event.clipboardData?.getData("text/plain") ?? "", sight);
  } catch {
    notify("The clipboard does not hold nodes.");
  }
}

export function useShortcuts(): void {
  const sight = useSight();
  useEffect(() => {
    const listeners = new AbortController();
    const {signal} = listeners;
    document.addEventListener("keydown", (event) => onKey(event, sight()), {signal});
    document.addEventListener("copy", onCopy, {signal});
    document.addEventListener("cut", onCopy, {signal});
    document.addEventListener("paste", (event) => onPaste(event, sight()), {signal});
    return () => listeners.abort();
  }, [sight]);
}
