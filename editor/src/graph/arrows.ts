// The rules for drawing an arrow.
import {withGraph, withoutArrows} from "./edits";
import {type End, sameEnd, upstreamOf, type Work} from "./graph";
import {baseOf} from "./kernel";
import {withMassesFor} from "./masses";
import {describeEnd, findPoint, type Outlines} from "./outline";

/** The work with that arrow in place of any other into the input, or the reason why it cannot be. */
export function withArrow(work: Work, outlines: Outlines, output: End, input: End): Work | {refusal: string} {
  const [from, to] = [describeEnd(outlines, output), describeEnd(outlines, input)];
  if (upstreamOf(work.graph, [output[0]]).has(input[0])) {
    return {refusal: `That arrow would close a cycle: ${from} cannot lead back to ${to}.`};
  }
  const [giver, taker] = [findPoint(outlines, "outputs", output), findPoint(outlines, "inputs", input)];
  if (giver?.isDeclared && taker?.isDeclared && baseOf(giver.data) !== baseOf(taker.data)) {
    return {refusal: `The types differ: ${from} gives ${giver.data}, but ${to} takes ${taker.data}.`};
  }
  const freed = withoutArrows(work, (arrow) => sameEnd(arrow.input, input));
  const joined = withGraph(freed, {arrows: [...freed.graph.arrows, {output, input, rest: {}}]});
  return input[1] === "intensity" ? withMassesFor(joined, outlines, input[0]) : joined;
}
