// What the server needs to compute a graph, or a part of it.
import type {Task} from "../server/types";
import {writeGraph} from "./file";
import {
  downstreamOf,
  type End,
  type Files,
  type Graph,
  holdsSpectra,
  isTable,
  partOf,
  portName,
  upstreamOf,
} from "./graph";
import {without} from "./json";
import {freeEnds, type Outlines} from "./outline";

export interface Plan {
  task: Task;
  /** The free inputs that have a file, and those that have none. */
  given: End[];
  missing: End[];
}

export function planFor(graph: Graph, files: Files, outlines: Outlines): Plan {
  const members = graph.nodes.flatMap((node) => outlines.get(node.id) ?? []);
  const plan: Plan = {task: {program: writeGraph(graph), inputs: [], columns: [], spectra: []}, given: [], missing: []};
  for (const end of freeEnds(members, "inputs")) {
    const [port, file] = [portName(end), files.get(portName(end))];
    (file ? plan.given : plan.missing).push(end);
    if (file) plan.task.inputs.push({port, file: file.id});
    if (file?.columns) plan.task.columns.push(`${port}=${file.columns}`);
    if (file?.spectrum !== undefined) plan.task.spectra.push(`${port}=${file.spectrum}`);
  }
  return plan;
}

/**
 * Only what the node is computed from, so that other changes do not renew a preview. But a later node may make a
 * table a signal, so the server also gets those, without their settings.
 */
export function planForPreview(id: number, graph: Graph, files: Files, outlines: Outlines): Plan {
  const needed = upstreamOf(graph, [id]);
  const plan = planFor(partOf(graph, needed), files, outlines);
  const held = plan.given.flatMap((end) => files.get(portName(end)) ?? []);
  if (!held.some((file) => isTable(file) || holdsSpectra(file))) return plan;
  const known = [...downstreamOf(graph, needed)].filter(
    (each) => needed.has(each) || outlines.get(each)?.kind !== "unknown",
  );
  const wider = partOf(graph, new Set(known));
  const nodes = wider.nodes.map((node) =>
    needed.has(node.id) ? node : {...node, fields: without(node.fields, "set")},
  );
  return {...plan, task: {...plan.task, program: writeGraph({...wider, nodes})}};
}
