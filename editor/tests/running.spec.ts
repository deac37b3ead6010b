import {expect} from "@playwright/test";
import {readFileSync, writeFileSync} from "node:fs";
import {chain, kernel, test} from "./editor";
import {spectrumCsv} from "./samples";
import {makeMzml, weft} from "./server";

test("a graph built with the mouse and mended gives what weft run gives", async ({editor, page}, {outputDir}) => {
  await editor.button("Start empty").click();
  await editor.place("scale", 150, 100);
  await editor.place("New kernel", 420, 100);
  await editor.place("threshold", 690, 100);
  await editor.connect("0.y", "1.x");
  await editor.connect("1.y", "2.x");
  await expect(editor.arrows).toHaveCount(2);
  await editor.drop(editor.handle("0.x"), "numbers.csv", "0.25\n1\n2\n3\n");

  await editor.select(1);
  await editor.field("Body").fill("int i = get_global_id(0);\n/* Å²😀 */ y[i] = x[i] * wrong;");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("wrong");
  await expect(editor.field("Problems")).toContainText("undeclared identifier 'wrong'");
  await page.locator(".cm-lintRange-error").dblclick();
  await page.keyboard.type("x[i]");
  await expect(page.getByText("It compiles.")).toBeVisible();
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await expect(editor.field("Problems")).toBeHidden();

  await editor.button("Run…").click();
  await editor.field("cpu").check();
  const result = await editor.run();
  const graph = await editor.download(editor.button("Save"), `${outputDir}/graph.json`);
  writeFileSync(`${outputDir}/numbers.csv`, "0.25\n1\n2\n3\n");
  weft("run", graph, `${outputDir}/numbers.csv`, "-o", `${outputDir}/y.csv`);
  expect(result).toEqual(readFileSync(`${outputDir}/y.csv`));
  expect(result.toString().trim().split("\n").map(Number)).toEqual([0, 4, 16, 36]);
});

test("a dropped mzML file is denoised at the threshold chosen", async ({editor, page}, {outputDir}) => {
  const mzml = makeMzml();
  await editor.drop(page.getByText("Drop your own file here"), "run.mzML", mzml);
  await expect(editor.preview.getByRole("img", {name: /Line plot from 800/})).toBeVisible();
  const before = await editor.drawing();
  await editor.field("threshold slider").fill("1");
  await expect(editor.field("threshold")).toHaveValue("1");
  expect(await editor.drawing()).not.toBe(before);

  const result = await editor.run();
  const graph = await editor.download(editor.button("Save"), `${outputDir}/graph.json`);
  writeFileSync(`${outputDir}/run.mzML`, mzml);
  weft("run", graph, `${outputDir}/run.mzML`, "-o", `${outputDir}/clean.mzML`);
  expect(result.equals(readFileSync(`${outputDir}/clean.mzML`))).toBe(true);
  expect(result.toString()).toContain("node 0 (denoise) with threshold=1");
});

test("a result is offered only for the work as it is, and a format only for that work", async ({editor, page}) => {
  await editor.startFrom("mine.csv", spectrumCsv());
  await editor.type("levels", "3");
  await editor.showTab("Run");
  await editor.field("Format of 0.denoised").selectOption("npy");
  await editor.run();
  await expect(page.getByRole("article")).toContainText(/mine → denoised.npy.*0.signal=mine.csv.*levels=3/s);
  await editor.give("0.signal", "other.csv", spectrumCsv(500));
  await expect(page.getByText("The work has changed since the last job")).toBeVisible();
  await expect(page.getByRole("link", {name: "Download"})).toBeHidden();
  await editor.startFrom("next.csv", spectrumCsv());
  await editor.showTab("Run");
  await expect(editor.field("Format of 0.denoised")).toHaveValue("csv");
});

test("a double click starts one job, and deletes one", async ({editor, page, server}) => {
  const count = async () => (await server.json("jobs")).length;
  await editor.startFrom("mine.csv", spectrumCsv());
  await editor.run();
  const before = await count();
  await editor.button("Start the job").dblclick({delay: 100});
  await expect(page.getByRole("link", {name: "Download"})).toBeVisible();
  expect(await count()).toBe(before + 1);
  await editor.goTo("Jobs");
  await editor.button("Delete").first().dblclick({delay: 100});
  await expect(page.getByRole("article")).toHaveCount(before);
  expect(await count()).toBe(before);
});

test("a failed job gives its reason, and can be deleted", async ({editor, page}) => {
  await editor.open({kernels: {beyond: kernel("y[i] = x[i + 1];")}, nodes: [[0, {kernel: "beyond"}]]});
  await editor.showTab("Run");
  await expect(editor.button("Start the job")).toBeDisabled();
  await editor.drop(editor.node(0).locator("header"), "x.csv", "1\n2\n");
  await expect(editor.preview.locator(".failure")).toContainText("node 0");
  await editor.button("Start the job").click();
  await expect(page.getByRole("article").getByRole("status")).toHaveText("failed");

  await editor.goTo("Jobs");
  const job = page.getByRole("article").filter({hasText: "failed"});
  await expect(job).toContainText("node 0");
  await job.getByRole("button", {name: "Delete"}).click();
  await expect(job).toBeHidden();
});

test("a long job shows progress and is cancelled", async ({editor, page}) => {
  await editor.open({nodes: [[0, {use: "price", set: {steps: 1e6}}]]});
  await editor.showTab("Run");
  await editor.button("Start the job").click();
  await expect(page.getByRole("article").getByRole("status")).toHaveText("running");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await editor.button("Cancel").click();
  await expect(page.getByRole("article").getByRole("status")).toHaveText("cancelled");
});

test("fused nodes and their code are shown", async ({editor, page}) => {
  await editor.open(chain(3));
  await editor.showTab("Compiled");
  await expect(page.getByText("The graph becomes 1 kernel.")).toBeVisible();
  await expect(editor.canvas.getByText("fused: 1")).toHaveCount(3);
  await editor.field("Form of the code").selectOption("opencl");
  await expect(editor.field("Generated code")).toContainText("KERNEL(weft_0");
});

test("the devices are listed", async ({editor, page}) => {
  await editor.goTo("Devices");
  await expect(page.getByRole("row", {name: /^cpu available/})).toBeVisible();
});
