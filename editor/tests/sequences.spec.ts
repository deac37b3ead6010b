// Random edits, with undo, redo and reloads, beside a model of what the work should hold.
import {expect} from "@playwright/test";
import {type Editor, test} from "./editor";
import {randomFrom} from "./samples";

/** By node: what feeds its one input, which is a node, a file or nothing. */
type Model = ReadonlyMap<number, number | string | undefined>;

const nextId = (model: Model) => Math.max(-1, ...model.keys()) + 1;
const without = (model: Model, id: number): Model =>
  new Map(
    [...model].filter(([each]) => each !== id).map(([each, source]) => [each, source === id ? undefined : source]),
  );

async function shownBy({page}: Editor): Promise<Model> {
  const {cards, arrows} = await page.evaluate(() => ({
    cards: [...document.querySelectorAll<HTMLElement>(".react-flow__node")].map((node) => [
      node.dataset.id,
      node.querySelector(".given")?.textContent,
    ]),
    arrows: [...document.querySelectorAll(".react-flow__edge")].map(
      (edge) => edge.getAttribute("aria-label")?.match(/\d+/g) ?? [],
    ),
  }));
  const sourceOf = (id?: string | null) => arrows.filter(([, to]) => to === id).map(([from]) => Number(from))[0];
  return new Map(cards.map(([id, file]) => [Number(id), sourceOf(id) ?? file ?? undefined]));
}

/** Makes one edit, and gives the model after each step that undo will see. */
async function editAtRandom(
  editor: Editor,
  model: Model,
  {below, pick}: ReturnType<typeof randomFrom>,
): Promise<Model[]> {
  const {keyboard} = editor.page;
  const [id, fresh] = [pick([...model.keys()]), nextId(model)];
  const fileOf = (source: ReturnType<Model["get"]>) => (typeof source === "string" ? source : undefined);
  const action = model.size === 0 ? 0 : below(7);
  if (action === 0) {
    await editor.button(`Add ${pick(["scale", "sum", "New kernel"])}`).click();
    return [new Map(model).set(fresh, undefined)];
  }
  await keyboard.press("Escape");
  await editor.node(id).press("Enter");
  if (action === 1) {
    await editor.append("absolute");
    return [new Map(model).set(fresh, undefined), new Map(model).set(fresh, id)];
  }
  if (action === 2 || action === 3) {
    if (typeof model.get(id) === "number") return [];
    const name = `file-${below(1e6)}.csv`;
    await editor.give(`${id}.x`, name, "1\n2\n");
    return [new Map(model).set(id, name)];
  }
  if (action === 4) {
    await keyboard.press("Control+d");
    return [new Map(model).set(fresh, fileOf(model.get(id)))];
  }
  const rest = without(model, id);
  await keyboard.press(action === 5 ? "Delete" : "Control+x");
  if (action === 5) return [rest];
  await keyboard.press("Control+v");
  return [rest, new Map(rest).set(nextId(rest), fileOf(model.get(id)))];
}

for (const seed of [1, 2]) {
  test(`nothing is lost in sequence ${seed}`, async ({editor, page, server}) => {
    test.slow();
    const random = randomFrom(seed);
    const name = `sequence ${seed}`;
    await editor.button("Start empty").click();
    await editor.field("Thumbnails").uncheck();
    await editor.type("Name of the graph", name);
    await page.reload();
    let [history, at]: [Model[], number] = [[new Map()], 0];
    for (let step = 0; step < 80; ++step) {
      const kind = random.below(10);
      if (kind === 0) {
        await page.reload();
        await expect(editor.button("Add scale")).toBeVisible();
        [history, at] = [[history[at]], 0];
      } else if (kind <= 3) {
        const to = Math.max(0, Math.min(history.length - 1, at + (kind === 3 ? 1 : -1)));
        if (to !== at) await editor.button(to > at ? "Redo" : "Undo").click();
        at = to;
      } else {
        const steps = await editAtRandom(editor, history[at], random);
        if (steps.length > 0) [history, at] = [[...history.slice(0, at + 1), ...steps], at + steps.length];
      }
      await expect.poll(() => shownBy(editor), `after step ${step}`).toEqual(history[at]);
    }

    await page.evaluate(() => addEventListener("pagehide", () => sessionStorage.clear()));
    await page.goto(server.link);
    await editor.goTo("Graphs");
    await editor.field(`Graph ${name}`).getByRole("button", {name: "Open"}).click();
    await expect.poll(() => shownBy(editor)).toEqual(history[at]);
    expect((await server.json("graphs")).filter((each: {name: string}) => each.name.startsWith(name))).toHaveLength(1);
  });
}
