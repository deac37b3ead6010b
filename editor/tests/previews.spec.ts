import {expect} from "@playwright/test";
import {centerOf, chain, kernel, test} from "./editor";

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

test("a photograph dropped on the canvas is blurred, and shown in its colours", async ({editor, page}) => {
  await editor.goTo("Editor");
  const png = await page.evaluate(() => {
    const canvas = document.createElement("canvas");
    Object.assign(canvas.getContext("2d") as CanvasRenderingContext2D, {fillStyle: "rgb(200, 100, 50)"}).fillRect(
      0,
      0,
      300,
      150,
    );
    return canvas.toDataURL().replace(/.*,/, "");
  });
  await editor.drop(editor.canvas, "photo.png", Buffer.from(png, "base64"));
  await expect(editor.node(0)).toContainText("uchar");
  const pixel = await editor.preview
    .locator("canvas")
    .evaluate((canvas: HTMLCanvasElement) => [...(canvas.getContext("2d")?.getImageData(9, 9, 1, 1).data ?? [])]);
  expect(pixel).toEqual([200, 100, 50, 255]);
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

test("a basic operation takes on the type that comes to it", async ({editor, page}) => {
  await editor.goTo("Editor");
  await editor.place("copy", 150, 100);
  await editor.drop(editor.handle("0.input"), "x.csv", "1\n2\n4.5\n");
  await expect(editor.node(0)).toContainText("double");
  await editor.place("sum", 450, 100);
  const check = page.waitForResponse(
    (reply) => /api\/check/.test(reply.url()) && /"output":\[0/.test(reply.request().postData() ?? ""),
  );
  await editor.connect("0.output", "1.x");
  expect((await (await check).json()).diagnostics).toEqual([]);
  await editor.field("View").selectOption("table");
  await expect(page.getByRole("cell")).toHaveText(["7.5"]);
  expect(Object.keys((await editor.saved()).kernels)).toEqual(["sum_double"]);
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
