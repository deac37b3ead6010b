import {useEffect, useMemo} from "react";
import {taskFor, withInputsIfAll} from "../graph/requests";
import {withoutSource} from "../server/api";
import {useDiagnostics} from "../server/hooks";
import {useOutlines} from "../state/catalog";
import {select} from "../state/commands";
import {showTab, useView} from "../state/view";
import {useFiles, useGraph} from "../state/work";

function reveal(id: number | undefined): void {
  if (id === undefined) return;
  select([id]);
  showTab("node");
}

/** Has the server check the whole graph at each pause in the editing, and lists what it finds. */
export function Problems() {
  const [graph, files, outlines] = [useGraph(), useFiles(), useOutlines()];
  const question = useMemo(
    () => (graph.nodes.length > 0 ? JSON.stringify(withInputsIfAll(taskFor(graph, files, outlines))) : undefined),
    [graph, files, outlines],
  );
  const {diagnostics: problems} = useDiagnostics(question, 500);
  useEffect(() => useView.setState({problems}), [problems]);
  if (problems.length === 0) return null;
  return (
    <ul className="problems" aria-label="Problems">
      {problems.map(({message, node}, index) => (
        <li key={index}>
          <button onClick={() => reveal(node)}>{withoutSource(message)}</button>
        </li>
      ))}
    </ul>
  );
}
