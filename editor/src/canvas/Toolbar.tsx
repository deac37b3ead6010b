import {IconButton} from "../controls/IconButton";
import {TextField} from "../controls/TextField";
import {emptyWork} from "../graph/graph";
import {arrange} from "../state/commands";
import {useDrafts} from "../state/drafts";
import {chooseGraph, openWork, saveGraph} from "../state/files";
import {usePlace} from "../state/saving";
import {showTab, useView} from "../state/view";
import {edit, redo, undo, useHistory} from "../state/work";

function SavingState() {
  const {id, base, drafted} = usePlace();
  const {drafts, fault} = useDrafts();
  const isPending = useHistory(({work}) => work !== drafted) || drafts.has(id);
  const text = isPending ? (fault ? "Kept in this browser only" : "Saving…") : base > 0 ? "Kept on the server" : "";
  return (
    <a
      href="#graphs"
      className={isPending && fault ? "saving bad" : "saving"}
      title={fault ?? "Show its history"}
      tabIndex={-1}
    >
      {text}
    </a>
  );
}

export function Toolbar() {
  const name = useHistory(({work}) => work.name);
  const isEmpty = useHistory(({work}) => work.graph.nodes.length === 0);
  const canUndo = useHistory(({past}) => past.length > 0);
  const canRedo = useHistory(({future}) => future.length > 0);
  const showsThumbnails = useView((view) => view.showsThumbnails);
  return (
    <div className="toolbar">
      <TextField label="Name of the graph" value={name} onCommit={(text) => edit((work) => ({...work, name: text}))} />
      <button onClick={() => openWork(emptyWork)}>New</button>
      <button onClick={() => chooseGraph()}>Open…</button>
      <button title="Download the graph as a file" onClick={saveGraph} disabled={isEmpty}>
        Save
      </button>
      <IconButton icon="undo" label="Undo" onClick={undo} disabled={!canUndo} />
      <IconButton icon="redo" label="Redo" onClick={redo} disabled={!canRedo} />
      <button onClick={arrange} disabled={isEmpty}>
        Lay out
      </button>
      <label>
        <input
          type="checkbox"
          checked={showsThumbnails}
          onChange={() => useView.setState({showsThumbnails: !showsThumbnails})}
        />
        Thumbnails
      </label>
      <SavingState />
      <button className="primary" onClick={() => showTab("run")} disabled={isEmpty}>
        Run…
      </button>
    </div>
  );
}
