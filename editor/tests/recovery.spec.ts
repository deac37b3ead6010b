import {expect} from "@playwright/test";
import {chain, test} from "./editor";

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

test("a file that the server has dropped is asked for again", async ({editor, page, server}) => {
  await editor.open(chain(1));
  const upload = page.waitForResponse(/api\/files/);
  await editor.drop(editor.handle("0.x"), "gone.csv", "3\n1\n");
  await expect(editor.node(0)).toContainText("gone.csv");
  await page.request.delete(`${server.origin}/api/files/${(await (await upload).json()).id}`);
  await page.reload();
  await expect(editor.notice).toContainText("no longer has gone.csv");
  await expect(editor.preview).toContainText("needs a file or an arrow");
});

test("editing goes on without the server, and previews come back with it", async ({editor, page, server}) => {
  await editor.open(chain(1));
  await editor.drop(editor.handle("0.x"), "x.csv", "1\n2\n");
  await editor.field("View").selectOption("table");
  await expect(page.getByRole("cell")).toHaveText(["2", "4"]);
  await server.stop();
  await expect(page.getByText("Disconnected from the server")).toBeVisible();
  await editor.field("Body").fill("int i = get_global_id(0); y[i] = x[i] + 10;");
  await server.start();
  await expect(page.getByRole("cell")).toHaveText(["11", "12"]);
  await expect(page.getByText("Disconnected from the server")).toBeHidden();
});

test("without the token, the page asks for it", async ({page, server}) => {
  await page.goto(server.origin);
  await expect(page.getByRole("alert")).toContainText("Open the link that weft serve printed");
  await page.getByLabel("Token").fill(server.token);
  await page.getByRole("button", {name: "Connect"}).click();
  await expect(page.getByRole("button", {name: "Choose a file…"})).toBeEnabled();
});
