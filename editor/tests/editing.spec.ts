import {expect} from "@playwright/test";
import {readFileSync} from "node:fs";
import {centerOf, chain, kernel, test} from "./editor";

test("undo and redo step through a move, an arrow and a deletion", async ({editor, page}) => {
  await editor.open({...chain(2), arrows: []});
  const first = await editor.saved();
  const [x, y] = await centerOf(editor.node(1).locator("header"));
  await editor.drag([x, y], [x + 300, y - 50]);
  await editor.connect("0.y", "1.x");
  const joined = await editor.saved();
  expect(joined.nodes[1][1].position[0]).toBeGreaterThan(200);
  expect(joined.arrows).toEqual([{output: [0, "y"], input: [1, "x"]}]);
  await editor.select(0);
  await page.keyboard.press("Delete");
  await expect(editor.nodes).toHaveCount(1);

  await page.keyboard.press("Control+z");
  expect(await editor.saved()).toEqual(joined);
  await page.keyboard.press("Control+z");
  await page.keyboard.press("Control+z");
  expect(await editor.saved()).toEqual(first);
  await page.keyboard.press("Control+Shift+z");
  await editor.button("Redo").click();
  expect(await editor.saved()).toEqual(joined);
});

test("arrows of the wrong type, direction or in a cycle are refused with the reason", async ({editor}) => {
  const {kernels, nodes, arrows} = chain(2);
  const count = kernel("y[i] = x[i];", "int");
  await editor.open({kernels: {...kernels, count}, nodes: [...nodes, [2, {kernel: "count"}]], arrows});
  await editor.connect("1.y", "2.x");
  await expect(editor.notice).toHaveText("The types differ: y of twice #1 gives float, but x of count #2 takes int.");
  await editor.connect("1.y", "0.x");
  await expect(editor.notice).toContainText("would close a cycle");
  await editor.connect("1.y", "2.y");
  await expect(editor.notice).toHaveText("An arrow goes from an output to an input.");
  expect((await editor.saved()).arrows).toEqual(arrows);
});

test("a box selects nodes, which are copied with their arrows", async ({editor, page}) => {
  await editor.open(chain(3));
  const [[left, top], [right, bottom]] = [await centerOf(editor.node(0)), await centerOf(editor.node(1))];
  await page.keyboard.down("Shift");
  await editor.drag([left, top - 130], [right, bottom]);
  await page.keyboard.up("Shift");
  await expect(page.getByText("2 nodes are selected.")).toBeVisible();
  await page.keyboard.press("Control+c");
  await page.keyboard.press("Control+v");
  await expect(editor.nodes).toHaveCount(5);
  const {kernels, arrows} = await editor.saved();
  expect(Object.keys(kernels)).toEqual(["twice"]);
  expect(arrows.slice(2)).toEqual([{output: [3, "y"], input: [4, "x"]}]);
  await page.keyboard.press("Delete");
  expect((await editor.saved()).arrows).toEqual(chain(3).arrows);
});

test("Escape lets go of arrows, and a box selects nodes after typing in a field", async ({editor, page}) => {
  await editor.open(chain(2));
  await editor.field("Name of the node").fill("last");
  const [[left, top], [right, bottom]] = [await centerOf(editor.node(0)), await centerOf(editor.node(1))];
  await page.keyboard.down("Shift");
  await editor.drag([left, top - 130], [right, bottom]);
  await page.keyboard.up("Shift");
  await expect(page.getByText("2 nodes are selected.")).toBeVisible();
  expect(await page.evaluate(() => String(getSelection()))).toBe("");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Delete");
  await expect(editor.arrows).toHaveCount(1);
  await expect(editor.node(1)).toContainText("last");
});

test("cut and paste keeps a node's file, and lands in sight", async ({editor, page}) => {
  await editor.open(chain(1));
  await editor.give("0.x", "x.csv", "1\n2\n");
  await editor.select(0);
  await page.keyboard.press("Control+x");
  await expect(editor.nodes).toHaveCount(0);
  const [x, y] = await centerOf(editor.canvas);
  for (let times = 0; times < 3; ++times) await editor.drag([x + 300, y], [x - 300, y]);
  await page.keyboard.press("Control+v");
  await expect(editor.node(0)).toContainText("x.csv");
  await expect(editor.node(0)).toBeInViewport({ratio: 0.99});
  await expect(page.getByRole("cell")).toHaveText(["2", "4"]);
});

test("nodes become a group, which is used again, and come back out of it", async ({editor, page}) => {
  const arrows = [
    [0, 1],
    [1, 2],
    [0, 3],
  ].map(([from, to]) => ({output: [from, "y"], input: [to, "x"]}));
  const graph = {nodes: ["scale", "absolute", "sum", "minimum"].map((use, id) => [id, {use}]), arrows};
  await editor.open(graph);
  await editor.give("0.x", "x.csv", "1\n-2\n");
  await editor.select(0);
  await editor
    .node(2)
    .locator("header")
    .click({modifiers: ["Control"]});
  await page.keyboard.press("Control+g");
  await expect(editor.notice).toHaveText("Node #1 lies between the selected nodes, so select it too.");
  await editor.select(1);
  await editor
    .node(0)
    .locator("header")
    .click({modifiers: ["Control"]});
  await editor.button("Group them as one node").click();
  await editor.type("Name of the group", "sizes");
  await editor.type("0.factor", "10");
  await editor.select(2);
  await expect(page.getByRole("cell")).toHaveText(["30"]);
  await editor.select(3);
  await expect(page.getByRole("cell")).toHaveText(["-20"]);
  await editor.append("sizes");
  await expect(editor.arrows).toHaveCount(3);
  await expect(page.getByRole("cell")).toHaveText(["-40"]);

  await editor.select(4);
  await editor.button("Ungroup this node").click();
  await editor.select(2);
  await expect(page.getByRole("cell")).toHaveText(["30"]);
  await expect(editor.arrows).toHaveCount(4);
});

test("a kernel's parameter has a slider", async ({editor, page}) => {
  await editor.open(chain(1));
  await editor.give("0.x", "x.csv", "1\n2\n");
  await editor.button("Add parameter").click();
  await editor.field("Body").fill("int i = get_global_id(0); y[i] = gain * x[i];");
  await editor.field("gain slider").fill("2.5");
  await expect(page.getByRole("cell")).toHaveText(["2.5", "5"]);
  await editor.type("gain", "3,5");
  await expect(page.getByText("Write 3.5 for a fraction.")).toBeVisible();
});

test("a graph opened over another is laid out and brought into sight", async ({editor}) => {
  await editor.open(chain(1));
  await editor.open(chain(8));
  await expect(editor.node(0)).toBeInViewport({ratio: 0.99});
  await expect(editor.node(7)).toBeInViewport({ratio: 0.99});
});

test("a saved program joins the graph as a node with its ports", async ({editor}) => {
  await editor.open(chain(1));
  await editor.drop(editor.canvas, "saved.json", readFileSync("../tests/ir/saved/version-1.json"));
  await expect(editor.node(1)).toContainText("saved");
  await expect(editor.handle("1.x")).toBeVisible();
});

test("a graph is built by keyboard", async ({editor, page}) => {
  await editor.button("Start empty").press("Enter");
  await expect(editor.canvas).toBeVisible();
  for (const name of ["fft", "absol"]) {
    await page.keyboard.press("/");
    await page.keyboard.type(name);
    await page.keyboard.press("Enter");
  }
  await page.keyboard.press("j");
  await expect(editor.field("Source of x")).toBeFocused();
  await page.keyboard.press("ArrowDown");
  const before = await editor.saved();
  expect(before.arrows).toEqual([{output: [0, "spectrum"], input: [1, "x"]}]);
  await editor.node(1).press("ArrowDown");
  expect((await editor.saved()).nodes[1][1].position[1]).toBeGreaterThan(before.nodes[1][1].position[1]);
});

test("renaming a kernel and a point carries the nodes, arrows and body along", async ({editor}) => {
  await editor.open(chain(2));
  await editor.type("Name of the kernel", "doubled");
  await editor.type("Name of x", "y");
  await expect(editor.page.getByText("That name is taken.")).toBeVisible();
  await editor.type("Name of x", "i");
  await expect(editor.page.getByText("The body already uses i.")).toBeVisible();
  await editor.type("Name of x", "level");
  await expect(editor.field("Body")).toContainText("2 * level[i]");
  await expect(editor.field("Arrow from y of doubled #0 to level of doubled #1")).toBeAttached();
});

test("a parameter out of its range is not taken", async ({editor, page}) => {
  await editor.open({nodes: [[0, {use: "denoise"}]]});
  await editor.type("levels", "31");
  await expect(page.getByText("It must be 30 or less.")).toBeVisible();
  await editor.field("wavelet").selectOption("haar");
  await editor.field("nonnegative").selectOption("true");
  expect((await editor.saved()).nodes[0][1].set).toEqual({wavelet: "haar", nonnegative: true});
});

test("markup in names and messages stays text", async ({editor, page}) => {
  const name = "<img src=x onerror=alert(1)>";
  await editor.open({kernels: {[name]: kernel(`\n#error ${name}\n`)}, nodes: [[0, {kernel: name}]]});
  await editor.type("Name of the node", `${name}!`);
  await editor.drop(editor.handle("0.x"), `${name}.csv`, "1\n");
  await expect(editor.node(0).locator("strong")).toHaveText(`${name}!`);
  await expect(editor.field("Problems")).toContainText(name);
  await expect(editor.preview.locator(".failure")).toContainText(name);
  await expect(page.locator("img[onerror]")).toHaveCount(0);
});

test("unknown keys and nodes are kept, and positions added", async ({editor}) => {
  const graph = {
    author: {seen: [1, 2]},
    kernels: {twice: {...kernel("y[i] = 2 * x[i];"), note: "mine"}},
    nodes: [
      [3, {kernel: "twice", colour: "red"}],
      [7, {hologram: {depth: 2}}],
    ],
    arrows: [{output: [3, "y"], input: [7, "beam"], weight: 5}],
  };
  await editor.open(graph);
  await expect(editor.arrows).toHaveCount(1);
  expect(await editor.saved()).toEqual({
    ...graph,
    nodes: [
      [3, {kernel: "twice", colour: "red", position: [0, 0]}],
      [7, {hologram: {depth: 2}, position: [270, 0]}],
    ],
  });
});

test("long integers keep their digits, and a broken file changes nothing", async ({editor}) => {
  await editor.goTo("Editor");
  await editor.drop(editor.canvas, "a.json", '{"stamp": 12345678901234567891, "nodes": [{"id": 0, "use": "copy"}]}');
  await expect(editor.nodes).toHaveCount(1);
  await editor.drop(editor.canvas, "b.json", '{"nodes": [5]}');
  await expect(editor.notice).toContainText("b.json is not a graph: /nodes/0");
  expect(readFileSync(await editor.download(editor.button("Save")), "utf8")).toContain("12345678901234567891");
});
