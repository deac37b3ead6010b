import {useState} from "react";
import {IconButton} from "../controls/IconButton";
import {withoutEntry} from "../graph/edits";
import {groupNameOf, kernelNameOf} from "../graph/graph";
import {freePlace, nodeWidth} from "../graph/layout";
import {currentOutlines, useCatalog} from "../state/catalog";
import {addNode, type Choice, join, selectedOutlines} from "../state/commands";
import {chooseGraph, insertGraph} from "../state/files";
import {fitView} from "../state/view";
import {currentWork, edit, useGraph} from "../state/work";
import {useSight} from "./sight";

export const choiceFormat = "application/x-weft-node";
export const searchId = "palette-search";

type Entry = Choice & {summary: string; isUnused?: boolean};
type Add = (choice: Choice, joins: boolean) => void;

function useSections(): [title: string, entries: Entry[]][] {
  const graph = useGraph();
  const programs = [...useCatalog((catalog) => catalog.standard).values()];
  const named = (kind: Choice["kind"], names: Iterable<string>, used: (string | undefined)[]) =>
    [...names].map((name): Entry => ({
      kind,
      name,
      summary: kind === "group" ? "A group of nodes" : "",
      isUnused: !used.includes(name),
    }));
  const standard = (isOperation: boolean) =>
    programs
      .filter(({is_operation = false}) => is_operation === isOperation)
      .map(({name, summary}): Entry => ({kind: "use", name, summary}));
  const own = [
    ...named("kernel", graph.kernels.keys(), graph.nodes.map(kernelNameOf)),
    ...named("group", graph.groups.keys(), graph.nodes.map(groupNameOf)),
  ];
  return [
    ["Your own", [{kind: "blank", name: "New kernel", summary: "Write your own, in OpenCL C"}, ...own]],
    ["Standard programs", standard(false)],
    ["Basic operations", standard(true)],
  ];
}

/** Adds a node at a free place, and brings it into sight. With `joins`, the selected node feeds it. */
function useAdd(): Add {
  const sight = useSight();
  return (choice, joins) => {
    const {x, y, width, height} = sight();
    const [source] = joins ? selectedOutlines() : [];
    const wish = (source && currentWork().positions.get(source.node.id)) ?? {x: x + 60, y: y + height / 4};
    const place = freePlace(currentWork().positions, currentOutlines(), wish);
    const id = addNode(choice, place);
    if (source) join(source.node.id, id);
    if (place.x + nodeWidth > x + width) fitView();
  };
}

function Item({entry, onAdd}: {entry: Entry; onAdd: Add}) {
  const {kind, name, summary, isUnused} = entry;
  const discard = () => edit((work) => withoutEntry(work, kind === "group" ? "groups" : "kernels", name));
  return (
    <li>
      <button
        draggable
        tabIndex={-1}
        title={summary}
        aria-label={`Add ${name}`}
        onClick={({shiftKey}) => onAdd(entry, shiftKey)}
        onDragStart={({dataTransfer}) => dataTransfer.setData(choiceFormat, JSON.stringify({kind, name}))}
      >
        <span>{name}</span>
        <small>{summary}</small>
      </button>
      {isUnused && (
        <IconButton icon="close" label={`Delete the unused ${kind} ${name}`} tabIndex={-1} onClick={discard} />
      )}
    </li>
  );
}

/** The list is one stop for Tab, and the arrow keys go through it. */
function moveFocus(event: React.KeyboardEvent<HTMLElement>): void {
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  if (!step) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}

export function Palette() {
  const [search, setSearch] = useState("");
  const [add, sight] = [useAdd(), useSight()];
  const wanted = search.trim().toLowerCase();
  const matches = ({name, summary}: Entry) => `${name} ${summary}`.toLowerCase().includes(wanted);
  const sections = useSections().map(([title, entries]) => ({title, entries: entries.filter(matches)}));
  const found = sections.flatMap((section) => section.entries);
  const best = found.find(({name}) => name.toLowerCase().startsWith(wanted)) ?? found[0];

  function onKeyDown({key, shiftKey, currentTarget}: React.KeyboardEvent<HTMLInputElement>) {
    if (key !== "Enter" && key !== "Escape") return;
    if (key === "Enter" && wanted && best) add(best, shiftKey);
    setSearch("");
    currentTarget.blur();
  }

  return (
    <aside className="palette" aria-label="Palette" onKeyDown={moveFocus}>
      <input
        id={searchId}
        type="search"
        aria-label="Search the palette"
        placeholder="Search  ( / )"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div tabIndex={-1}>
        {sections
          .filter(({entries}) => entries.length > 0)
          .map(({title, entries}) => (
            <section key={title}>
              <h3>{title}</h3>
              <ul>
                {entries.map((entry) => (
                  <Item key={`${entry.kind} ${entry.name}`} entry={entry} onAdd={add} />
                ))}
              </ul>
            </section>
          ))}
        {!best && <p className="hint">Nothing matches.</p>}
      </div>
      <button
        title="A function saved from Python or C++, or another graph"
        onClick={() => chooseGraph((file) => insertGraph(file, sight()))}
      >
        Add from a file…
      </button>
    </aside>
  );
}
