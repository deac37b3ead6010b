// The rules for drawing an arrow.
import {nameFor, tidied, withField, withGraph, withKernel, withoutArrows} from "./edits";
import {type End, kernelNameOf, sameEnd, upstreamOf, type Work} from "./graph";
import {baseOf, baseTypes} from "./kernel";
import {operationOf} from "./operations";
import {describeEnd, findPoint, type Outlines} from "./outline";

/** A basic operation that has no arrows yet is made again for the type that comes to it. */
function retyped(work: Work, outlines: Outlines, id: number, type: string): Work | undefined {
  const outline = outlines.get(id);
  if (!outline || !baseTypes.includes(type)) return undefined;
  const oldName = kernelNameOf(outline.node);
  const operation = operationOf(work.graph.kernels.get(oldName ?? ""));
  if (!operation || [...outline.inputs, ...outline.outputs].some((point) => point.isJoined)) return undefined;
  const kernel = operation.kernelFor(type);
  const name = nameFor(work.graph, `${operation.name}_${type}`, kernel);
  return tidied(withField(withKernel(work, name, kernel), id, "kernel", name), oldName);
}

/** The work with that arrow in place of any other into the input, or the reason why it cannot be. */
export function withArrow(work: Work, outlines: Outlines, output: End, input: End): Work | {refusal: string} {
  const [from, to] = [describeEnd(outlines, output), describeEnd(outlines, input)];
  if (upstreamOf(work.graph, output[0]).has(input[0])) {
    return {refusal: `That arrow would close a cycle: ${from} cannot lead back to ${to}.`};
  }
  const given = findPoint(outlines, "outputs", output)?.data;
  const taken = findPoint(outlines, "inputs", input)?.data;
  const fits = !given || !taken || baseOf(given) === baseOf(taken);
  const ready = fits ? work : retyped(work, outlines, input[0], baseOf(given));
  if (!ready) return {refusal: `The types differ: ${from} gives ${given}, but ${to} takes ${taken}.`};
  const freed = withoutArrows(ready, (arrow) => sameEnd(arrow.input, input));
  return withGraph(freed, {arrows: [...freed.graph.arrows, {output, input, rest: {}}]});
}
