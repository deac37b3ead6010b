import {useEffect, useState} from "react";
import {Select} from "../controls/Select";
import {planFor} from "../graph/requests";
import {post} from "../server/api";
import {useAnswer} from "../server/hooks";
import type {Ask} from "../server/latest";
import type {Explanation} from "../server/types";
import {useOutlines} from "../state/catalog";
import {select} from "../state/commands";
import {useView} from "../state/view";
import {useFiles, useGraph} from "../state/work";

const askExplanation: Ask<Explanation> = (question, signal) => post("explain", question, signal);

const forms = [
  ["plan", "Plan"],
  ["llvm", "LLVM IR"],
  ["asm", "Assembly"],
  ["opencl", "OpenCL C"],
  ["cuda", "CUDA"],
  ["ptx", "PTX"],
  ["verilog", "Verilog"],
] as const;

function Fusion({plan: {kernels, fused}}: {plan: Explanation}) {
  const outlines = useOutlines();
  useEffect(() => {
    useView.setState({fused: fused ?? []});
    return () => useView.setState({fused: []});
  }, [fused]);
  return (
    <>
      <p>
        The graph becomes {kernels} {kernels === 1 ? "kernel" : "kernels"}. {!fused?.length && "No nodes share one."}
      </p>
      {fused?.map((ids, group) => (
        <button key={group} className={`fusion group-${group % 4}`} onClick={() => select(ids)}>
          Fusion {group + 1}: one kernel does work of {ids.map((id) => `${outlines.get(id)?.title} #${id}`).join(", ")}
        </button>
      ))}
    </>
  );
}

export function CompiledPanel() {
  const [emit, setEmit] = useState("plan");
  const graph = useGraph();
  const request = planFor(graph, useFiles(), useOutlines()).task;
  const isEmpty = graph.nodes.length === 0;
  const plan = useAnswer(askExplanation, isEmpty ? undefined : JSON.stringify({...request, emit: "plan"}), 100);
  const code = useAnswer(
    askExplanation,
    isEmpty || emit === "plan" ? undefined : JSON.stringify({...request, emit}),
    100,
  );
  const {value, error, isBusy, isStale} = emit === "plan" ? plan : code;
  if (isEmpty) return <p className="hint">Add a node, and its code will be shown here.</p>;
  return (
    <>
      {plan.value && !plan.isStale && <Fusion plan={plan.value} />}
      <div className="field">
        <span>Show</span>
        <Select label="Form of the code" value={emit} options={forms} onChange={setEmit} />
      </div>
      {isBusy && <p className="busy">compiling…</p>}
      {error && !isStale && <p className="failure">{error}</p>}
      {value && !isStale && (
        <pre className="listing" aria-label="Generated code" tabIndex={0}>
          {value.text}
        </pre>
      )}
    </>
  );
}
