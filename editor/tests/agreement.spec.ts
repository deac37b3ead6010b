// Whatever previews also runs, and downloads the bytes that `weft run` writes.
import {expect} from "@playwright/test";
import {mkdirSync, readFileSync, writeFileSync} from "node:fs";
import {basename} from "node:path";
import {type Editor, kernel, test} from "./editor";
import {mzml, png, pqr, randomFrom, spectrumCsv} from "./samples";
import {type Server, weft} from "./server";

async function expectRunToAgree(editor: Editor, server: Server, folder: string): Promise<void> {
  mkdirSync(folder, {recursive: true});
  await editor.showTab("Run");
  const [submitted] = await Promise.all([
    editor.page.waitForRequest(/api\/jobs$/),
    editor.button("Start the job").click(),
  ]);
  const job = editor.page.getByRole("article");
  await expect(job.getByRole("status")).toHaveText(/done|failed/);
  expect(await job.innerText()).toMatch(/^done/);

  const {inputs, outputs} = submitted.postDataJSON();
  const words = [await editor.download(editor.button("Save"), `${folder}/any name.json`)];
  const files: {id: string; name: string}[] = await server.json("files");
  for (const {port, file} of inputs) {
    const path = `${folder}/${files.find(({id}) => id === file)?.name}`;
    writeFileSync(path, Buffer.from(await (await server.ask(`files/${file}`)).arrayBuffer()));
    words.push(`${port}=${path}`);
  }
  weft(
    "run",
    ...words,
    ...outputs.flatMap(({port, name}: Record<string, string>) => ["-o", `${port}=${folder}/${name}`]),
  );
  for (const {name} of outputs) {
    const downloaded = await editor.download(job.getByRole("link", {name: `Download ${name}`, exact: true}));
    expect(readFileSync(downloaded).equals(readFileSync(`${folder}/${name}`)), `${basename(folder)}: ${name}`).toBe(
      true,
    );
  }
}

test("every example", async ({editor, page, server}, {outputDir}) => {
  for (const title of await page.locator(".example strong").allTextContents()) {
    await editor.openExample(title);
    await expectRunToAgree(editor, server, `${outputDir}/${title}`);
  }
});

interface Kind {
  fields: Record<string, unknown>;
  inputs: string[];
  output: string;
}

const program = (name: string, inputs = "x", output = "y", set = {}): Kind => ({
  fields: {use: name, set},
  inputs: inputs.split(" "),
  output,
});
const kernels = {root: kernel("y[i] = sqrt(fabs(x[i]));"), half: kernel("y[i] = x[i] / 2;", "double")};
const denoise = program("denoise", "signal", "denoised", {levels: 2});
const blur = program("blur", "image", "blurred", {sigma: 1});
const peaks = program("peaks", "signal", "peaks");
const anywhere = [
  ...["scale", "absolute", "threshold", "shift", "cumulative-sum", "sort", "mean", "maximum"].map((name) =>
    program(name),
  ),
  program("subtract", "a b"),
  program("copy", "input", "output"),
  program("fft", "signal", "spectrum"),
  ...Object.keys(kernels).map((name) => ({fields: {kernel: name}, inputs: ["x"], output: "y"})),
];

const sources = {
  "s.csv": {content: spectrumCsv(), takers: [denoise]},
  "run.mzML": {content: mzml(), takers: [denoise]},
  "one.mzML": {content: mzml(1), takers: [denoise]},
  "photo.png": {content: png(24, 18, (x, y) => [10 * x, 9 * y, x * y]), takers: [blur]},
  "grey.png": {content: png(24, 18, (x, y) => [x * y]), takers: [blur]},
  "m.pqr": {content: pqr(), takers: [program("charge-map", "atoms", "potential", {spacing: 2})]},
};
type Name = keyof typeof sources;

/** A node takes a file, or else the outputs of earlier nodes. */
function graphOf(steps: [Kind, ...(Name | number)[]][]) {
  const files = new Map<string, Name>();
  const arrows = steps.flatMap(([{inputs}, ...from], id) =>
    from.flatMap((source, k) => {
      if (typeof source === "number") return [{output: [source, steps[source][0].output], input: [id, inputs[k]]}];
      files.set(`${id}.${inputs[k]}`, source);
      return [];
    }),
  );
  const ends = steps.flatMap(([{output}], id) =>
    arrows.some((arrow) => arrow.output[0] === id) ? [] : [[id, output]],
  );
  return {graph: {kernels, nodes: steps.map(([{fields}], id) => [id, fields]), arrows}, files, ends};
}

function randomGraph(seed: number) {
  const {below, pick} = randomFrom(seed);
  const steps: Parameters<typeof graphOf>[0] = [];
  for (let id = 0, count = 2 + below(3); id < count; ++id) {
    const name = pick(Object.keys(sources) as Name[]);
    const isSource = id === 0 || below(5) === 0;
    const kind = pick(isSource && below(4) > 0 ? sources[name].takers : [...anywhere, denoise, blur]);
    steps.push([kind, ...kind.inputs.map(() => (isSource ? name : below(id)))]);
  }
  return graphOf(steps);
}

/** Gives whether all of its outputs preview. */
async function tryGraph(
  {graph, files, ends}: ReturnType<typeof graphOf>,
  editor: Editor,
  server: Server,
  folder: string,
) {
  const inputs = [];
  for (const [port, name] of files)
    inputs.push({port, file: (await server.json(`files?name=${name}`, Buffer.from(sources[name].content))).id});
  for (const point of ends) {
    const {status} = await server.ask("preview", {program: graph, inputs, point});
    expect([200, 400]).toContain(status);
    if (status !== 200) return false;
  }
  await editor.open(graph);
  for (const [port, name] of files) await editor.give(port, name, sources[name].content);
  await expectRunToAgree(editor, server, folder);
  return true;
}

test("everyday graphs", async ({editor, server}, {outputDir}) => {
  test.slow();
  const [scale, root] = [anywhere[0], anywhere.at(-2) as Kind];
  const graphs = [
    graphOf([
      [denoise, "s.csv"],
      [scale, 0],
      [root, 1],
    ]),
    graphOf([
      [blur, "photo.png"],
      [scale, 0],
      [root, 0],
    ]),
    graphOf([
      [denoise, "run.mzML"],
      [denoise, "one.mzML"],
      [root, "s.csv"],
      [denoise, 2],
    ]),
    graphOf([
      [denoise, "run.mzML"],
      [peaks, 0],
      [program("sum"), 0],
    ]),
    graphOf([
      [denoise, "s.csv"],
      [program("centroid", "mz intensity", "peaks"), "s.csv", 0],
    ]),
  ];
  for (const [index, graph] of graphs.entries())
    expect(await tryGraph(graph, editor, server, `${outputDir}/${index}`), `graph ${index}`).toBe(true);
});

test("random graphs", async ({editor, server}, {outputDir}) => {
  const count = Number(process.env.WEFT_TEST_GRAPHS ?? 30);
  test.setTimeout(count * 15_000);
  let previewed = 0;
  for (let seed = 1; seed <= count; ++seed) {
    const graph = randomGraph(seed);
    await test.step(`seed ${seed}: ${JSON.stringify([graph.graph.nodes, graph.graph.arrows, [...graph.files]])}`, async () => {
      previewed += Number(await tryGraph(graph, editor, server, `${outputDir}/${seed}`));
    });
  }
  expect(previewed).toBeGreaterThan(count / 2);
});
