import {useStoreApi} from "@xyflow/react";
import {useState} from "react";
import {IconButton} from "../controls/IconButton";
import {withoutKernel} from "../graph/edits";
import {kernelNameOf} from "../graph/graph";
import {freePlace, nodeWidth} from "../graph/layout";
import {operationOf, operations} from "../graph/operations";
import {currentOutlines, useCatalog} from "../state/catalog";
import {addNode, type Choice} from "../state/commands";
import {fitView} from "../state/view";
import {currentWork, edit, useGraph} from "../state/work";

export const choiceFormat = "application/x-weft-node";
export const searchId = "palette-search";

type Entry = Choice & {summary: string; isUnused?: boolean};

function useSections(): [title: string, entries: Entry[]][] {
  const graph = useGraph();
  const programs = [...useCatalog((catalog) => catalog.standard).values()];
  const used = new Set(graph.nodes.map(kernelNameOf));
  const kernels = [...graph.kernels]
    .filter(([, kernel]) => !operationOf(kernel))
    .map(([name]): Entry => ({kind: "kernel", name, summary: "", isUnused: !used.has(name)}));
  return [
    ["Your kernels", [{kind: "blank", name: "New kernel", summary: "Write your own, in OpenCL C"}, ...kernels]],
    ["Standard programs", programs.map(({name, summary}) => ({kind: "program", name, summary}))],
    ["Basic operations", operations.map(({name, summary}) => ({kind: "operation", name, summary}))],
  ];
}

/** Adds a node at a free place, and brings it into sight. */
function useAdd(): (choice: Choice) => void {
  const store = useStoreApi();
  return (choice) => {
    const {transform, width, height} = store.getState();
    const [left, top, zoom] = transform;
    const wish = {x: (60 - left) / zoom, y: (height / 4 - top) / zoom};
    const place = freePlace(currentWork().positions, currentOutlines(), wish);
    addNode(choice, place);
    if ((place.x + nodeWidth) * zoom + left > width) fitView();
  };
}

function Item({entry, onAdd}: {entry: Entry; onAdd: (choice: Choice) => void}) {
  const {kind, name, summary, isUnused} = entry;
  const discard = () => edit((work) => withoutKernel(work, name));
  return (
    <li>
      <button
        draggable
        title={summary}
        aria-label={`Add ${name}`}
        onClick={() => onAdd(entry)}
        onDragStart={({dataTransfer}) => dataTransfer.setData(choiceFormat, JSON.stringify({kind, name}))}
      >
        <span>{name}</span>
        <small>{summary}</small>
      </button>
      {isUnused && <IconButton icon="close" label={`Delete the unused kernel ${name}`} onClick={discard} />}
    </li>
  );
}

export function Palette() {
  const [search, setSearch] = useState("");
  const add = useAdd();
  const wanted = search.trim().toLowerCase();
  const matches = ({name, summary}: Entry) => `${name} ${summary}`.toLowerCase().includes(wanted);
  const sections = useSections().map(([title, entries]) => ({title, entries: entries.filter(matches)}));
  const found = sections.flatMap((section) => section.entries);
  const best = found.find(({name}) => name.toLowerCase().startsWith(wanted)) ?? found[0];

  function onKeyDown({key, currentTarget}: React.KeyboardEvent<HTMLInputElement>) {
    if (key !== "Enter" && key !== "Escape") return;
    if (key === "Enter" && wanted && best) add(best);
    setSearch("");
    currentTarget.blur();
  }

  return (
    <aside className="palette" aria-label="Palette">
      <input
        id={searchId}
        type="search"
        aria-label="Search the palette"
        placeholder="Search  ( / )"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div>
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
    </aside>
  );
}
