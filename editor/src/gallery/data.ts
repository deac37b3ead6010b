// Made-up data for the examples, the same each time.

export const series = (length: number, at: (index: number) => number) => Array.from({length}, (_, index) => at(index));

/** Row by row, with x and y from 0 to 1. */
export function grid(width: number, height: number, at: (x: number, y: number) => number | number[]): number[] {
  return Array.from({length: width * height}, (_, k) => at((k % width) / width, Math.floor(k / width) / height)).flat();
}

/** Standard normal numbers, by Box and Muller's method over a Lehmer generator. */
export function noise(): () => number {
  let state = 12345;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

export function npyFile(name: string, shape: number[], values: number[]): File {
  const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (${shape.join(", ")},), }`.padEnd(117) + "\n";
  return new File(
    [Uint8Array.of(0x93), "NUMPY", Uint8Array.of(1, 0, header.length, 0), header, new Float32Array(values)],
    name,
  );
}

const peaks = [
  [1046, 500],
  [1180, 160],
  [1297, 900],
  [1475, 90],
  [1620, 620],
  [1790, 240],
  [1905, 380],
] as const;

/** For t from 0 to 1. */
export const massAt = (t: number) => 1000 + 1000 * t;

export function intensityAt(t: number): number {
  const mass = massAt(t);
  return peaks.reduce(
    (sum, [at, height]) => sum + height * Math.exp(-(((mass - at) / 4) ** 2)),
    60 + 90 * Math.exp(-3 * t),
  );
}

export function spectrumText(length: number): string {
  const next = noise();
  const row = (t: number) => `${massAt(t).toFixed(2)},${(intensityAt(t) + 25 * next()).toFixed(2)}\n`;
  return Array.from({length}, (_, index) => row(index / length)).join("");
}

export const chordAt = (t: number) => Math.sin(2 * Math.PI * 220 * t) + 0.6 * Math.sin(2 * Math.PI * 330 * t);

export function shapesAt(x: number, y: number): number {
  const isDisc = Math.hypot(2 * (x - 0.25), y - 0.5) < 0.3;
  const isDiamond = Math.abs(2 * (x - 0.52)) + Math.abs(y - 0.45) < 0.32;
  const isBar = Math.abs(x - 0.8) < 0.09 && Math.abs(y - 0.55) < 0.3;
  return 0.5 * Number(isDisc) + 0.35 * Number(isDiamond) + 0.7 * Number(isBar);
}

export const planeAt = (x: number, y: number) => [4.4 * x - 2.9, 2.2 * y - 1.1] as [number, number];

export function escapeSteps([real, imaginary]: [number, number], limit: number): number {
  let [a, b, steps] = [0, 0, 0];
  for (; steps < limit && a * a + b * b <= 4; ++steps) [a, b] = [a * a - b * b + real, 2 * a * b + imaginary];
  return steps;
}

/** A ring of alternating charges, each as x, y, z and charge. */
export const ring = Array.from({length: 6}, (_, k) => {
  const angle = (k * Math.PI) / 3;
  return [5 * Math.sin(angle), 9 * Math.cos(angle), 0, k % 2 ? -1 : 1] as const;
});

export const potentialAt = (x: number, y: number, z: number) =>
  ring.reduce((sum, atom) => sum + atom[3] / Math.hypot(x - atom[0], y - atom[1], z - atom[2]), 0);
