// Prints the figures of docs/editor.md. It judges nothing, since they depend on the machine.
import {expect, type Locator} from "@playwright/test";
import {spectrumText} from "../src/gallery/data";
import {centerOf, chain, test} from "../tests/editor";

function report(what: string, milliseconds: number[]): void {
  const sorted = [...milliseconds].sort((a, b) => a - b);
  const at = (part: number) => sorted[Math.round(part * (sorted.length - 1))]?.toFixed(0);
  console.log(`| ${what} | ${sorted.length} | ${at(0.5)} ms | ${at(0.95)} ms | ${at(1)} ms |`);
}

/** From a slider's input event to the frame after the one that draws the answer to it. */
function timeSliderStep(slider: Locator, value: number): Promise<number> {
  return slider.evaluate(async (input: HTMLInputElement, to) => {
    const content = document.querySelector(".preview .content") as HTMLElement;
    const answered = new Promise((resolve) => {
      const observer = new MutationObserver(() => content.ariaBusy === "false" && resolve(observer.disconnect()));
      observer.observe(content, {attributeFilter: ["aria-busy"]});
    });
    const began = performance.now();
    input.valueAsNumber = to;
    input.dispatchEvent(new Event("input", {bubbles: true}));
    await answered;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - began;
  }, value);
}

test("a preview follows a slider", async ({editor, page}) => {
  await editor.drop(page.getByText("Drop your own file here"), "spectrum.csv", spectrumText(100_000));
  await expect(editor.preview).toContainText("[100000]");
  await expect(editor.canvas.locator(".thumbnail canvas")).toBeVisible();
  const times = [];
  for (let step = 0; step < 50; ++step)
    times.push(await timeSliderStep(editor.field("threshold slider"), 1.05 + step / 10));
  await expect(editor.preview.getByRole("img")).toBeVisible();
  report("slider to plot, 100,000 points", times);
});

/** The times between the frames drawn during an action. */
async function timeFrames(within: Locator, action: () => Promise<void>): Promise<number[]> {
  const stamps = await within.evaluateHandle(() => {
    const list: number[] = [];
    const note = (time: number) => list.push(time) && requestAnimationFrame(note);
    requestAnimationFrame(note);
    return list;
  });
  await action();
  const times = await stamps.jsonValue();
  return times.slice(1).map((time, index) => time - (times[index] ?? 0));
}

for (const gesture of ["dragging a node", "panning"]) {
  test(`${gesture} among 200 nodes`, async ({editor, page}) => {
    const graph = chain(200);
    const nodes = graph.nodes.map((_, id) => [
      id,
      {kernel: "twice", position: [270 * (id % 20), 200 * Math.floor(id / 20)]},
    ]);
    await Promise.all([
      page.waitForResponse((reply) => reply.request().postData()?.includes("[199,") ?? false),
      editor.open({...graph, nodes}),
    ]);
    const before = await centerOf(editor.node(105).locator("header"));
    const [x, y] = gesture === "panning" ? [before[0], ((await editor.canvas.boundingBox())?.y ?? 0) + 12] : before;
    await page.mouse.move(x, y);
    await page.mouse.down();
    const times = await timeFrames(editor.canvas, () => page.mouse.move(x + 240, y + 60, {steps: 240}));
    await page.mouse.up();
    expect((await centerOf(editor.node(105)))[0]).toBeGreaterThan(before[0] + 200);
    report(`frames while ${gesture}, 200 nodes`, times);
  });
}
