// What a user does in the editor, and the fixtures that give each test one.
import {test as base, expect, type Locator, type Page} from "@playwright/test";
import {readFileSync} from "node:fs";
import {endOf} from "../src/graph/graph";
import {Server} from "./server";

export async function centerOf(locator: Locator): Promise<[number, number]> {
  const box = await locator.boundingBox();
  if (!box) throw new Error(`${locator} is not shown`);
  return [box.x + box.width / 2, box.y + box.height / 2];
}

export class Editor {
  readonly canvas: Locator;
  readonly preview: Locator;
  readonly nodes: Locator;
  readonly arrows: Locator;
  readonly notice: Locator;

  constructor(readonly page: Page) {
    this.canvas = page.getByRole("region", {name: "Canvas"});
    this.preview = page.getByRole("region", {name: "Preview"});
    this.nodes = page.locator(".react-flow__node");
    this.arrows = page.locator(".react-flow__edge");
    this.notice = page.locator(".notice");
  }

  node = (id: number) => this.page.getByTestId(`rf__node-${id}`);
  button = (name: string) => this.page.getByRole("button", {name, exact: true});
  field = (name: string) => this.page.getByLabel(name, {exact: true});
  select = (id: number) => this.node(id).locator("header").click();
  goTo = (name: string) => this.page.getByRole("link", {name, exact: true}).click();
  showTab = (name: string) => this.page.getByRole("tab", {name}).click();

  handle(port: string): Locator {
    const [id, point] = endOf(port);
    return this.node(id).locator(`[data-handleid="${point}"]`);
  }

  async type(label: string, text: string): Promise<void> {
    await this.field(label).fill(text);
    await this.field(label).press("Enter");
  }

  async drag(from: [number, number], to: [number, number]): Promise<void> {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, {steps: 4});
    await this.page.mouse.up();
  }

  async place(name: string, x: number, y: number): Promise<void> {
    await this.button(`Add ${name}`).dragTo(this.canvas, {targetPosition: {x, y}});
  }

  async connect(output: string, input: string): Promise<void> {
    await this.handle(output).hover();
    await this.drag(await centerOf(this.handle(output)), await centerOf(this.handle(input)));
  }

  async drop(target: Locator, name: string, content: Buffer | string): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(
      ([fileName, base64]) => {
        const text = atob(base64);
        const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
        const transfer = new DataTransfer();
        transfer.items.add(new File([bytes], fileName));
        return transfer;
      },
      [name, Buffer.from(content).toString("base64")] as const,
    );
    const [clientX, clientY] = await centerOf(target);
    await target.dispatchEvent("drop", {dataTransfer, clientX, clientY});
  }

  async open(graph: {nodes: unknown[]; [key: string]: unknown}): Promise<void> {
    await this.goTo("Editor");
    const before = await this.canvas.elementHandle();
    await this.drop(this.canvas, "graph.json", JSON.stringify(graph));
    await before?.waitForElementState("hidden");
    await expect(this.nodes).toHaveCount(graph.nodes.length);
  }

  /** Drops a data file on the first page, and waits for its node. */
  async startFrom(name: string, content: Buffer | string): Promise<void> {
    await this.goTo("Examples");
    await this.drop(this.page.getByText("Drop your own file here"), name, content);
    await expect(this.node(0)).toContainText(name);
  }

  /** Adds a node after the selected one, by keyboard. */
  async append(name: string): Promise<void> {
    await this.field("Search the palette").fill(name);
    await this.field("Search the palette").press("Shift+Enter");
  }

  async give(port: string, name: string, content: Buffer | string): Promise<void> {
    await this.drop(this.handle(port), name, content);
    await expect(this.field(`File for ${port}: ${name}`).first()).toBeVisible();
  }

  async openExample(title: string): Promise<void> {
    await this.goTo("Examples");
    await this.page.locator(".example", {hasText: title}).click();
    await expect(this.canvas).toBeVisible();
  }

  /** The path of the file that a click downloads. */
  async download(from: Locator, path?: string): Promise<string> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), from.click()]);
    if (path) await download.saveAs(path);
    return path ?? download.path();
  }

  async saved() {
    return JSON.parse(readFileSync(await this.download(this.button("Save")), "utf8"));
  }

  async run(): Promise<Buffer> {
    await this.showTab("Run");
    await this.button("Start the job").click();
    return readFileSync(await this.download(this.page.getByRole("link", {name: "Download"})));
  }

  /** What the large preview's canvas shows, once it is up to date. */
  async drawing(): Promise<string> {
    const canvas = this.preview.locator("[aria-busy=false] canvas");
    await expect(canvas).toBeVisible();
    return canvas.evaluate((element: HTMLCanvasElement) => element.toDataURL());
  }
}

export const test = base.extend<{editor: Editor}, {server: Server}>({
  server: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, provide) => {
      const server = new Server();
      await server.start();
      await provide(server);
      await server.dispose();
    },
    {scope: "worker"},
  ],

  // Every test also shows that the page threw nothing, broke no policy, and asked no other host.
  async editor({page, server}, provide) {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => new URL(request.url()).origin !== server.origin && faults.push(request.url()));
    expect((await page.goto(server.link))?.status(), "the editor is built and served").toBe(200);
    await expect(page.getByRole("button", {name: "Choose a file…"})).toBeEnabled();
    await provide(new Editor(page));
    expect(faults).toEqual([]);
  },
});

export function kernel(body: string, input = "float", output = input) {
  return {
    body: `int i = get_global_id(0); ${body}`,
    io: {x: {data: input, type: "InputPoint"}, y: {data: output, type: "OutputPoint"}},
  };
}

/** Nodes of one kernel, each feeding the next. */
export function chain(length: number) {
  const ids = Array.from({length}, (_, id) => id);
  return {
    kernels: {twice: kernel("y[i] = 2 * x[i];")},
    nodes: ids.map((id) => [id, {kernel: "twice"}]),
    arrows: ids.slice(1).map((id) => ({output: [id - 1, "y"], input: [id, "x"]})),
  };
}
