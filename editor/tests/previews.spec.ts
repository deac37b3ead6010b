import {expect} from "@playwright/test";
import {npyFile, series} from "../src/gallery/data";
import {centerOf, chain, type Editor, kernel, test} from "./editor";
import {csv, intensities, mzml, png, pqr, spectrumCsv} from "./samples";

/** Those of the large preview, each as red, green and blue. */
const coloursIn = (editor: Editor) =>
  editor.preview.locator("[aria-busy=false] canvas").evaluate((canvas: HTMLCanvasElement) => {
    const {data = []} = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height) ?? {};
    return Array.from({length: data.length / 4}, (_, k) => data.slice(4 * k, 4 * k + 3).join());
  });

test("every example shows its data", async ({editor}) => {
  const examples = {
    "Denoise a spectrum": /^Line plot from 1000/,
    "Find edges": "Heat map",
    "Pick out two tones": /^Line plot from \d to 409\d/,
    "Map a potential": "Heat map",
    "Draw the Mandelbrot set": "Heat map",
    "Fuse three nodes": /^Line plot from \d to 409\d/,
  };
  await expect(editor.page.locator(".example strong")).toHaveText(Object.keys(examples));
  for (const [title, name] of Object.entries(examples)) {
    await editor.openExample(title);
    await expect(editor.preview.getByRole("img", {name})).toBeVisible();
  }
  await expect(editor.canvas.locator(".thumbnail canvas")).toHaveCount(3);
});

test("a photograph is shown in its colours or its greys, zooms, and has a readout", async ({editor, page}) => {
  await editor.startFrom(
    "photo.png",
    png(60, 30, () => [200, 100, 50]),
  );
  await expect(editor.node(0)).toContainText("uchar");
  expect(new Set(await coloursIn(editor))).toEqual(new Set(["200,100,50"]));
  await editor.append("scale");
  await expect(editor.preview).toContainText("float32 [30, 60, 3]");
  const picture = editor.preview.getByRole("img");
  await picture.hover();
  await expect(editor.preview.locator("output")).toHaveText(/row 1[45], column (29|30): 400, 200, 100/);
  await picture.press("+");
  await expect(picture).toHaveAccessibleName("Image of 15 rows and 30 columns");

  await editor.startFrom(
    "grey.png",
    png(60, 30, () => [77]),
  );
  await expect(page.getByRole("img", {name: "Grey image"})).toBeVisible();
  expect(new Set(await coloursIn(editor))).toEqual(new Set(["77,77,77"]));
});

test("a map shows its field, and a thin volume its slices", async ({editor}) => {
  await editor.startFrom("protein.pqr", pqr());
  const colours = await coloursIn(editor);
  const commonest = Math.max(...[...new Set(colours)].map((each) => colours.filter((other) => other === each).length));
  expect(commonest / colours.length).toBeLessThan(0.25);

  const volume = npyFile(
    "thin.npy",
    [20, 30, 3],
    series(1800, (k) => k % 3),
  );
  await editor.startFrom("thin.npy", Buffer.from(await volume.arrayBuffer()));
  await editor.field("Slice").fill("2");
  await editor.preview.getByRole("img", {name: "Heat map of 20 rows and 30 columns"}).hover();
  await expect(editor.preview.locator("output")).toHaveText(/: 2$/);
});

test("a falling axis zooms, and is read out, from its high end", async ({editor}) => {
  await editor.startFrom(
    "ir.csv",
    spectrumCsv(600, (k) => 4000 - 5 * k),
  );
  const plot = editor.preview.getByRole("img");
  await expect(plot).toHaveAccessibleName("Line plot from 4000 to 1005");
  const {x = 0, y = 0, width = 0} = (await plot.locator(".u-over").boundingBox()) ?? {};
  await editor.drag([x + 0.1 * width, y + 20], [x + 0.3 * width, y + 20]);
  await expect(plot).toHaveAccessibleName(/from 3[67]\d\d to 3[01]\d\d/);
  await editor.page.mouse.move(x + 5, y + 30);
  await expect(plot.locator(".u-value").first()).toHaveText(/^3[67]\d\d$/);
  await expect(plot.locator(".u-value").nth(1)).toHaveText(/^1\d\d$/);
});

test("peaks are listed by m/z, a transform lies along frequency, and infinity is not NaN", async ({editor, page}) => {
  await editor.startFrom("s.csv", spectrumCsv());
  await editor.append("peaks");
  await expect(page.getByRole("columnheader")).toHaveText(["row", "mz", "intensity", "snr"]);
  await expect(page.getByRole("cell").first()).toHaveText("437.5");
  await editor.select(0);
  await editor.append("fft");
  await expect(editor.preview).toContainText("frequency (1 / mz)");

  await editor.open({kernels: {over: kernel("y[i] = x[i] / 0;")}, nodes: [[0, {kernel: "over"}]]});
  await editor.give("0.x", "x.csv", "-1\n0\n");
  await expect(page.getByRole("cell")).toHaveText(["-Infinity", "NaN"]);
});

test("centroid takes its masses from the file of its intensities", async ({editor, page}) => {
  await editor.startFrom("run.mzML", mzml());
  await editor.append("centroid");
  await expect(page.getByRole("cell", {name: /^437\.[45]/})).toBeVisible();
  expect((await editor.run()).toString()).toMatch(/\n2,637\.[56]/);
  await editor.give(
    "0.signal",
    "s.csv",
    spectrumCsv(600, (k) => k),
  );
  await expect(page.getByRole("cell", {name: /^(149\.9|150\.0)/})).toBeVisible();
});

test("the columns of a table and the spectrum of a run are chosen in the page", async ({editor}) => {
  await editor.startFrom(
    "three.csv",
    csv(
      "time,a,b",
      intensities(100).map((y, k) => [k + 50, 0, y]),
    ),
  );
  await expect(editor.preview).toContainText("choose them under Columns");
  await editor.preview.getByLabel("Values of 0.signal").selectOption({label: "b"});
  await expect(editor.preview.getByRole("img")).toHaveAccessibleName("Line plot from 50 to 149");
  expect((await editor.run()).toString()).toMatch(/^time,b\n50,/);

  await editor.startFrom("run.mzML", mzml());
  await editor.button("Show the next spectrum").click();
  await expect(editor.preview).toContainText("scan=3 · MS1");
  await expect(editor.preview.getByRole("img")).toHaveAccessibleName(/from 600 to/);
  await editor.button("Show the previous spectrum").click();
  await expect(editor.field("Spectrum shown")).toHaveValue("0");
  await editor.type("Spectrum of 0.signal", "2");
  expect((await editor.run()).toString()).toMatch(/^m\/z,intensity\n600,/);
});

test("a plot zooms to the range dragged over, and back", async ({editor}) => {
  await editor.openExample("Denoise a spectrum");
  const plot = editor.preview.getByRole("img");
  await expect(plot).toHaveAccessibleName(/from 1000 to 1999/);
  const [x, y] = await centerOf(plot);
  await editor.drag([x - 100, y], [x + 100, y]);
  await expect(plot).toHaveAccessibleName(/from 13\d\d\b.* to 1[56]\d\d/);
  await editor.button("Reset zoom").click();
  await expect(plot).toHaveAccessibleName(/from 1000 to 1999/);
});

test("a graph has no false faults while its files are missing", async ({editor, page}) => {
  const arrows = [
    {output: [0, "denoised"], input: [1, "x"]},
    {output: [2, "output"], input: [3, "image"]},
  ];
  const nodes = [{use: "denoise"}, {kernel: "same"}, {use: "copy"}, {use: "blur"}].map((node, id) => [id, node]);
  const check = page.waitForResponse(/api\/check/);
  await editor.open({kernels: {same: kernel("y[i] = x[i];", "double")}, nodes, arrows});
  expect((await (await check).json()).diagnostics).toEqual([]);
  await editor.give("0.signal", "run.mzML", mzml());
  await expect(editor.node(0)).toContainText("float");
  await editor.connect("0.denoised", "1.x");
  await expect(editor.notice).toBeHidden();
  expect((await editor.run()).toString()).toContain("where GRAPH is node 0 (denoise); node 1 (same) of 0.denoised");
});

test("an inner output is previewed, and follows the body", async ({editor, page}) => {
  await editor.open(chain(2));
  await editor.drop(editor.handle("0.x"), "x.csv", "1\n2\n");
  await editor.button("Preview 0.y").click();
  await editor.field("View").selectOption("table");
  await expect(page.getByRole("cell")).toHaveText(["2", "4"]);
  await editor.field("Body").fill("int i = get_global_id(0); y[i] = x[i] + 10;");
  await expect(page.getByRole("cell")).toHaveText(["11", "12"]);
});

test("a stale preview is cancelled for the newer one", async ({editor, page}) => {
  await editor.goTo("Editor");
  await editor.field("Thumbnails").uncheck();
  const cancelled = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/preview"));
  await editor.open({nodes: [[0, {use: "price", set: {steps: 1e6}}]]});
  await editor.type("steps", "1");
  expect((await cancelled).postData()).toContain('"steps":1000000');
  await expect(editor.preview).toContainText("[4]");
});

test("a fault in another node does not stop a preview", async ({editor}) => {
  const kernels = {good: kernel("y[i] = x[i];"), bad: kernel("oops")};
  await editor.open({kernels, nodes: ["bad", "good"].map((name, id) => [id, {kernel: name}])});
  await editor.drop(editor.handle("1.x"), "x.csv", "1\n2\n");
  await expect(editor.node(0)).toContainText("error in #0");
  await expect(editor.preview).toContainText("float32 [2]");
});
