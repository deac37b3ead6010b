// What the server needs to compute a graph, or a part of it.
import type {Input} from "../server/types";
import {writeGraph} from "./file";
import {type End, type Graph, partOf, portName, upstreamOf, type Work} from "./graph";
import type {JsonObject} from "./json";
import {freeEnds, type Outlines} from "./outline";

export interface Task {
  program: JsonObject;
  inputs: Input[];
  /** The free inputs that have no file. */
  missing: End[];
}

export function taskFor(graph: Graph, files: Work["files"], outlines: Outlines): Task {
  const members = graph.nodes.flatMap((node) => outlines.get(node.id) ?? []);
  const task: Task = {program: writeGraph(graph), inputs: [], missing: []};
  for (const end of freeEnds(members, "inputs")) {
    const file = files.get(portName(end));
    if (file) task.inputs.push({port: portName(end), file: file.id});
    else task.missing.push(end);
  }
  return task;
}

/** Only what the node is computed from, so that other changes do not renew its preview. */
export const taskUpTo = (id: number, graph: Graph, files: Work["files"], outlines: Outlines) =>
  taskFor(partOf(graph, upstreamOf(graph, id)), files, outlines);

/** For requests that take all inputs or none. */
export const withInputsIfAll = ({program, inputs, missing}: Task) =>
  missing.length > 0 ? {program} : {program, inputs};
