import {shortcuts} from "../canvas/shortcuts";
import {useOutlines} from "../state/catalog";
import {groupSelection} from "../state/commands";
import {showTab, type Tab, useView} from "../state/view";
import {CompiledPanel} from "./CompiledPanel";
import {NodePanel} from "./NodePanel";
import {RunPanel} from "./RunPanel";

const gestures = [
  {keys: ["Drag"], does: "Pan, move a node or draw an arrow"},
  {keys: ["Shift+drag"], does: "Select with a box"},
  {keys: ["Shift+Enter"], does: "In the palette: add after the selected node"},
  {keys: ["Ctrl+C, X, V"], does: "Copy, cut and paste"},
];

function Help({count}: {count: number}) {
  return (
    <>
      <p className="hint">{count > 1 ? `${count} nodes are selected.` : "Select a node to change it."}</p>
      {count > 1 && <button onClick={groupSelection}>Group them as one node</button>}
      <h3>Shortcuts</h3>
      <dl className="shortcuts">
        {[...gestures, ...shortcuts].map(({keys, does}) => (
          <div key={does}>
            <dt>{does}</dt>
            <dd>
              <kbd>{keys[0]}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}

function SelectionPanel() {
  const outlines = useOutlines();
  const selected = [...useView((view) => view.selection)].flatMap((id) => outlines.get(id) ?? []);
  const [only] = selected;
  return only && selected.length === 1 ? (
    <NodePanel key={only.node.id} outline={only} />
  ) : (
    <Help count={selected.length} />
  );
}

const tabs: {tab: Tab; title: string; Panel: () => JSX.Element}[] = [
  {tab: "node", title: "Node", Panel: SelectionPanel},
  {tab: "compiled", title: "Compiled", Panel: CompiledPanel},
  {tab: "run", title: "Run", Panel: RunPanel},
];

export function Inspector() {
  const current = useView((view) => view.tab);
  const Panel = tabs.find(({tab}) => tab === current)?.Panel ?? SelectionPanel;
  return (
    <>
      <div role="tablist">
        {tabs.map(({tab, title}) => (
          <button key={tab} role="tab" aria-selected={tab === current} onClick={() => showTab(tab)}>
            {title}
          </button>
        ))}
      </div>
      <div role="tabpanel">
        <Panel />
      </div>
    </>
  );
}
