import {expect} from "@playwright/test";
import {readFileSync} from "node:fs";
import {chain, Editor, test} from "./editor";
import {spectrumCsv} from "./samples";

test("work, files and the theme survive a reload", async ({editor, page}) => {
  await editor.openExample("Denoise a spectrum");
  await editor.button("Use the dark theme").click();
  await editor.type("threshold", "2.5");
  await page.reload();
  await expect(editor.field("threshold")).toHaveValue("2.5");
  await expect(editor.node(0)).toContainText("spectrum.csv");
  await expect(editor.preview.getByRole("img")).toBeVisible();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("an example, a failed upload and a second tab leave the work alone", async ({editor, page, context}) => {
  await editor.startFrom("precious.csv", spectrumCsv());
  await editor.append("peaks");
  await editor.goTo("Examples");
  await page.route("**/api/files?*", (route) => route.abort(), {times: 1});
  await editor.drop(page.getByText("Drop your own file here"), "lost.csv", "1\n");
  await expect(editor.notice).toContainText("lost.csv was not uploaded");
  await editor.goTo("Editor");
  await expect(editor.nodes).toHaveCount(2);
  await editor.openExample("Find edges");

  const other = new Editor(await context.newPage());
  await other.page.goto(new URL("#graphs", page.url()).href);
  await editor.goTo("Graphs");
  for (const each of [editor, other]) {
    await each.field("Graph precious").getByRole("button", {name: "Open"}).click();
    await expect(each.node(0)).toContainText("precious.csv");
  }
  await editor.type("snr", "7");
  await expect(page.getByText("Saving…")).toBeHidden();
  await other.type("snr", "9");
  await expect(other.notice).toContainText("Your changes are saved as precious (copy).");
  await Promise.all([page.reload(), other.page.reload()]);
  await expect(editor.field("snr")).toHaveValue("7");
  await expect(other.field("snr")).toHaveValue("9");
});

test("what was deleted is restored from the history", async ({editor, page}) => {
  await editor.startFrom("regret.csv", spectrumCsv());
  await expect(page.getByText("Kept on the server")).toBeVisible();
  await page.keyboard.press("Delete");
  await expect(editor.nodes).toHaveCount(0);
  await page.reload();
  await editor.goTo("Graphs");
  await editor.field("Graph regret").getByRole("button", {name: "History"}).click();
  await editor.button("Restore").click();
  await expect(editor.node(0)).toContainText("regret.csv");
});

test("the work that version 1 kept opens whole, and asks again for a file that has gone", async ({
  editor,
  page,
  server,
}) => {
  const kept: Record<string, string> = JSON.parse(readFileSync("tests/saved/storage-1.json", "utf8"));
  const {id} = await server.json("files?name=spectrum.csv", Buffer.from(spectrumCsv()));
  await page.evaluate(
    (text) => Object.assign(localStorage, JSON.parse(text)),
    JSON.stringify(kept).replace("1111111111111111", id),
  );
  await page.goto(server.link);
  await expect(editor.notice).toContainText("no longer has gone.csv");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expect(editor.node(0)).toContainText("spectrum.csv");
  expect(await editor.saved()).toEqual(JSON.parse(kept["weft.work.1"]).graph);
  await editor.select(1);
  await expect(editor.preview.getByRole("img")).toBeVisible();
  await editor.goTo("Graphs");
  await expect(editor.field("Graph from version 1")).toHaveCount(1);
});

test("editing goes on without the server, and previews come back with it", async ({editor, page, server}) => {
  await editor.open(chain(1));
  await editor.drop(editor.handle("0.x"), "x.csv", "1\n2\n");
  await editor.field("View").selectOption("table");
  await expect(page.getByRole("cell")).toHaveText(["2", "4"]);
  await server.stop();
  await expect(page.getByText("Disconnected from the server")).toBeVisible();
  await editor.field("Body").fill("int i = get_global_id(0); y[i] = x[i] + 10;");
  await expect(page.getByText("It cannot be checked without the server.")).toBeVisible();
  await expect(page.getByText("Kept in this browser only")).toBeVisible();
  await server.start();
  await expect(page.getByText("Kept on the server")).toBeVisible();
  await expect(page.getByRole("cell")).toHaveText(["11", "12"]);
  await expect(page.getByText("Disconnected from the server")).toBeHidden();
});

test("without the token, the page asks for it", async ({page, server}) => {
  await page.goto(server.origin);
  await expect(page.getByRole("alert")).toContainText("Open the link that weft serve printed");
  await page.getByLabel("Token").fill("guess");
  await page.getByRole("button", {name: "Connect"}).click();
  await expect(page.getByRole("alert")).toContainText("That is not this server's token.");
  await page.getByLabel("Token").fill(server.token);
  await page.getByRole("button", {name: "Connect"}).click();
  await expect(page.getByRole("button", {name: "Choose a file…"})).toBeEnabled();
});
