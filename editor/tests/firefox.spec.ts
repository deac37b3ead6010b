// The main path in Debian's own Firefox, which Playwright drives through WebDriver BiDi.
import {type BrowserType, expect, test} from "@playwright/test";
import {Editor} from "./editor";
import {mzml} from "./samples";
import {Server} from "./server";

test("from a file to its peaks, across a reload", async ({playwright}) => {
  const firefox = (playwright as unknown as {_bidiFirefox: BrowserType})._bidiFirefox;
  const browser = await firefox.launch({executablePath: process.env.WEFT_FIREFOX ?? "/usr/bin/firefox-esr"});
  const server = new Server();
  try {
    await server.start();
    const page = await browser.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    await page.goto(server.link);
    const editor = new Editor(page);
    await expect(editor.button("Choose a file…")).toBeEnabled();
    await editor.startFrom("run.mzML", mzml());
    await expect(editor.preview.getByRole("img", {name: /Line plot from 400/})).toBeVisible();
    const before = await editor.drawing();
    await editor.field("threshold slider").fill("1");
    await expect.poll(() => editor.drawing()).not.toBe(before);
    await editor.button("Add peaks").click();
    await editor.connect("0.denoised", "1.signal");
    await page.reload();
    await expect(page.getByRole("columnheader").nth(1)).toHaveText("m/z");
    await editor.showTab("Run");
    await editor.button("Start the job").click();
    const link = page.getByRole("link", {name: "Download peaks.csv"});
    const table = await link.evaluate(async ({href}: HTMLAnchorElement) => (await fetch(href)).text());
    expect(table).toMatch(/^spectrum,mz,intensity,snr\n.*0,437.5,/s);
    expect(faults).toEqual([]);
  } finally {
    await browser.close();
    await server.dispose();
  }
});
