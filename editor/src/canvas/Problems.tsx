import {useEffect, useLayoutEffect, useMemo} from "react";
import {planFor} from "../graph/requests";
import {inEditorsWords} from "../server/api";
import {useVerdict} from "../server/hooks";
import {noteTypes, useOutlines} from "../state/catalog";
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
    () => (graph.nodes.length > 0 ? JSON.stringify(planFor(graph, files, outlines).task) : undefined),
    [graph, files, outlines],
  );
  const {value, isStale, diagnostics: problems} = useVerdict(question, 300);
  useEffect(() => useView.setState({problems}), [problems]);
  useLayoutEffect(() => {
    useView.setState({inferred: isStale ? undefined : (value?.points ?? {})});
    if (!isStale) noteTypes(value?.points ?? {});
  }, [value, isStale]);
  if (problems.length === 0) return null;
  return (
    <ul className="problems" aria-label="Problems">
      {problems.map(({message, node}, index) => (
        <li key={index}>
          <button onClick={() => reveal(node)}>{inEditorsWords(message)}</button>
        </li>
      ))}
    </ul>
  );
}
