// A node such as `centroid` takes a spectrum as two inputs. One file is both, so `mz` follows the file of `intensity`.
import {withFile} from "./edits";
import {
  downstreamOf,
  type End,
  endOf,
  type GivenFile,
  holdsSpectra,
  isTable,
  portName,
  upstreamOf,
  type Work,
} from "./graph";
import {freeEnds, type Outlines} from "./outline";

const freeInputs = (outlines: Outlines, ids: Iterable<number>) =>
  freeEnds(
    [...ids].flatMap((id) => outlines.get(id) ?? []),
    "inputs",
  );

/** Also changes the node's other half, and each `mz` after it, where those had the same file or none. */
export function withFileAndMasses(work: Work, outlines: Outlines, end: End, file: GivenFile | undefined): Work {
  const old = work.files.get(portName(end));
  const isPartner = ([id, point]: End) =>
    end[1] === "mz"
      ? id === end[0] && point === "intensity"
      : point === "mz" && (id !== end[0] || end[1] === "intensity");
  const partners = freeInputs(outlines, downstreamOf(work.graph, [end[0]])).filter(
    (each) => isPartner(each) && [undefined, old?.id].includes(work.files.get(portName(each))?.id),
  );
  const isSpectrum = !file || isTable(file) || holdsSpectra(file);
  return [...(isSpectrum ? partners : []), end].reduce((result, each) => withFile(result, each, file), work);
}

/** Gives the node's `mz`, if it has nothing yet, the one file that the node is computed from. */
export function withMassesFor(work: Work, outlines: Outlines, id: number): Work {
  const before = upstreamOf(work.graph, [id]);
  const [file, ...others] = [...work.files]
    .filter(([port]) => before.has(endOf(port)[0]) && endOf(port)[0] !== id)
    .map(([, each]) => each);
  const lacksMasses =
    freeInputs(outlines, [id]).some(([, point]) => point === "mz") && !work.files.has(portName([id, "mz"]));
  return lacksMasses && file && others.length === 0 && (isTable(file) || holdsSpectra(file))
    ? withFile(work, [id, "mz"], file)
    : work;
}
