// Small files of each kind that the editor takes, and seeded random numbers.
import {deflateSync} from "node:zlib";
import {series} from "../src/gallery/data";

export function randomFrom(seed: number) {
  let state = (seed * 7919 + 104729) % 2147483647;
  const below = (count: number) => (state = (state * 48271) % 2147483647) % count;
  return {below, pick: <Item>(items: readonly Item[]) => items[below(items.length)]};
}

/** Two peaks over noise. */
export function intensities(length: number, seed = 1): number[] {
  const {below} = randomFrom(seed);
  const peak = (at: number) => 900 * Math.exp(-(at ** 2) / 18);
  return series(length, (k) => 100 + below(20) + peak(k - length / 4) + peak(k - length / 2) / 2);
}

export const csv = (header: string, rows: number[][]) => [header, ...rows.map((row) => row.join())].join("\n") + "\n";
export const spectrumCsv = (length = 600, mzAt = (k: number) => 400 + k / 4) =>
  csv(
    "mz,counts",
    intensities(length).map((y, k) => [mzAt(k), y]),
  );

/** Profile spectra of both precisions in turn, with a centroid one after each. */
export function mzml(count = 3): string {
  const term = (accession: string, value = "") =>
    `<cvParam cvRef="MS" accession="MS:${accession}" name="" value="${value}"/>`;
  const array = (values: Float32Array | Float64Array, kind: string) =>
    `<binaryDataArray encodedLength="0">${term(values instanceof Float32Array ? "1000521" : "1000523")}${term("1000576")}${term(kind)}
     <binary>${Buffer.from(values.buffer).toString("base64")}</binary></binaryDataArray>`;
  const spectrum = (index: number) => {
    const length = index % 2 ? 5 : 600 + index;
    const y = (index % 4 ? Float64Array : Float32Array).from(intensities(length, index));
    return `<spectrum index="${index}" id="scan=${index + 1}" defaultArrayLength="${length}">
      ${term("1000511", String(1 + (index % 2)))}${term(index % 2 ? "1000127" : "1000128")}<binaryDataArrayList count="2">
      ${array(Float64Array.from(series(length, (k) => 400 + 100 * index + k / 4)), "1000514")}${array(y, "1000515")}
      </binaryDataArrayList></spectrum>`;
  };
  const all = Array.from({length: count}, (_, index) => spectrum(index)).join("\n");
  return `<mzML version="1.1.0"><run id="r"><spectrumList count="${count}">\n${all}\n</spectrumList></run></mzML>\n`;
}

function crc32(bytes: Buffer): number {
  let sum = ~0;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; ++bit) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum;
}

/** `at` gives a pixel's one or three bytes. */
export function png(width: number, height: number, at: (x: number, y: number) => number[]): Buffer {
  const word = (value: number) => Buffer.from([value >> 24, value >> 16, value >> 8, value]);
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const rows = Array.from({length: height}, (_, y) => [0, ...Array.from({length: width}, (_, x) => at(x, y)).flat()]);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([word(width), word(height), Buffer.of(8, at(0, 0).length === 1 ? 0 : 2, 0, 0, 0)])),
    chunk("IDAT", deflateSync(Buffer.from(rows.flat()))),
    chunk("IEND", Buffer.of()),
  ]);
}

/** Atoms of alternating charge, the first of which is very near a point of the usual grid. */
export const pqr = (count = 6) =>
  Array.from(
    {length: count},
    (_, k) => `ATOM ${k + 1} N ALA 1 ${(1.3 * k).toFixed(3)} ${k % 3}.001 0.000 ${k % 2 ? "-" : ""}1.000 1.5\n`,
  ).join("");
