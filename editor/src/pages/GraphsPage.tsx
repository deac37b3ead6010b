import {useState} from "react";
import {ActionButton} from "../controls/ActionButton";
import {remove} from "../server/api";
import {usePolled} from "../server/hooks";
import type {Revision, StoredFile} from "../server/types";
import {openSaved} from "../state/files";
import {deleteSaved, restoreRevision, saveNow} from "../state/saving";
import {fitView} from "../state/view";
import {useFiles} from "../state/work";

const describe = ({created, summary}: Revision) => `${new Date(created * 1000).toLocaleString()} · ${summary}`;

function History({id}: {id: string}) {
  const {value: revisions = [], error} = usePolled<Revision[]>(`graphs/${id}/revisions`, 2000);
  const restore = (revision: Revision) =>
    openSaved(id)
      .then(() => restoreRevision(revision))
      .then(fitView);
  return (
    <ul className="history" aria-label="History">
      {error && <li className="failure">{error}</li>}
      {revisions.map((revision, index) => (
        <li key={revision.revision} className="row">
          <span>{describe(revision)}</span>
          {index > 0 && <ActionButton act={() => restore(revision)}>Restore</ActionButton>}
        </li>
      ))}
    </ul>
  );
}

export function GraphCard({graph, onChange}: {graph: Revision; onChange: () => void}) {
  const [shown, setShown] = useState<"history" | "question">();
  const toggle = (part: typeof shown) => setShown(shown === part ? undefined : part);
  return (
    <article className="job" aria-label={`Graph ${graph.name}`}>
      <header>
        <strong>{graph.name}</strong>
        <small>{describe(graph)}</small>
        <ActionButton act={() => openSaved(graph.id)}>Open</ActionButton>
        <button aria-expanded={shown === "history"} onClick={() => toggle("history")}>
          History
        </button>
        <button aria-expanded={shown === "question"} onClick={() => toggle("question")}>
          Delete…
        </button>
      </header>
      {shown === "history" && <History id={graph.id} />}
      {shown === "question" && (
        <p className="row warning">
          Its history goes too, and this cannot be undone.
          <ActionButton act={() => deleteSaved(graph.id).then(onChange)}>Delete {graph.name}</ActionButton>
        </p>
      )}
    </article>
  );
}

function LooseFiles() {
  const {value: files = [], refresh} = usePolled<(StoredFile & {is_in_a_graph: boolean})[]>("files", 2000);
  const held = new Set([...useFiles().values()].map(({id}) => id));
  const loose = files.filter(({id, is_in_a_graph}) => !is_in_a_graph && !held.has(id));
  if (loose.length === 0) return null;
  return (
    <>
      <h2>Uploaded files that no graph has</h2>
      <ul className="history" aria-label="Loose files">
        {loose.map(({id, name, size}) => (
          <li key={id} className="row">
            <span>
              {name} · {Math.ceil(size / 1e3).toLocaleString()} kB
            </span>
            <ActionButton
              act={() =>
                saveNow()
                  .then(() => remove(`files/${id}`))
                  .then(refresh)
              }
            >
              Delete
            </ActionButton>
          </li>
        ))}
      </ul>
    </>
  );
}

export function GraphsPage() {
  const {value: graphs, error, refresh} = usePolled<Revision[]>("graphs", 1000);
  return (
    <main className="page">
      <h1>Graphs</h1>
      {error && <p className="failure">{error}</p>}
      {graphs?.length === 0 && (
        <p className="hint">None yet. Each graph that you work on is kept here, with its files.</p>
      )}
      {graphs?.map((graph) => (
        <GraphCard key={graph.id} graph={graph} onChange={refresh} />
      ))}
      <LooseFiles />
    </main>
  );
}
