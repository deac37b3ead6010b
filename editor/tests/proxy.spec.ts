// The page and the command, behind a real nginx and over TLS.
import {expect, type Page, test} from "@playwright/test";
import {execFileSync, spawn} from "node:child_process";
import {once} from "node:events";
import {mkdirSync, readFileSync, writeFileSync} from "node:fs";
import {type AddressInfo, createServer} from "node:net";
import {Editor} from "./editor";
import {spectrumCsv} from "./samples";
import {Server, weft} from "./server";

test.use({ignoreHTTPSErrors: true});

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const {port} = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

function makeCertificate(folder: string): void {
  mkdirSync(folder, {recursive: true});
  const words =
    "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", words.split(" "), {cwd: folder, stdio: "ignore"});
  process.env.WEFT_CA_FILE = `${folder}/cert.pem`;
}

async function startNginx(folder: string, listen: string, location: string) {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    `${folder}/nginx.conf`,
    `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
     http { access_log off; ${temporary.join(" ")}
       server { listen 127.0.0.1:${listen}; ssl_certificate cert.pem; ssl_certificate_key key.pem; ${location} } }`,
  );
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {stdio: "inherit"});
  await once(nginx, "spawn");
  return nginx;
}

/** From the link to a result, in the page and by the command. */
async function expectToWork(page: Page, url: string, token: string, folder: string): Promise<void> {
  const editor = new Editor(page);
  await expect(async () => page.goto(`${url}?token=${token}`)).toPass({timeout: 10_000});
  await expect(editor.button("Choose a file…")).toBeEnabled();
  expect(page.url()).toBe(`${url.replace(/\/?$/, "/")}#examples`);
  await editor.startFrom("s.csv", spectrumCsv());
  await expect(editor.preview.getByRole("img")).toBeVisible();
  const result = await editor.run();
  writeFileSync(`${folder}/s.csv`, spectrumCsv());
  weft("run", "denoise", `${folder}/s.csv`, "-o", `${folder}/clean.csv`, "--server", `${url}?token=${token}`);
  expect(result).toEqual(readFileSync(`${folder}/clean.csv`));
}

test("behind a proxy that takes the sub-path off, with no option", async ({page, context}, {outputDir}) => {
  makeCertificate(outputDir);
  const [server, port] = [new Server(), await freePort()];
  await server.start();
  const nginx = await startNginx(outputDir, `${port}`, `location /user/me/proxy/ { proxy_pass ${server.origin}/; }`);
  try {
    await expectToWork(page, `http://localhost:${port}/user/me/proxy/`, server.token, outputDir);
    expect((await context.cookies()).map(({path}) => path)).toEqual(["/user/me/proxy"]);
    await server.stop();
    await expect(page.getByText("Disconnected from the server")).toBeVisible();
  } finally {
    nginx.kill();
    await server.dispose();
  }
});

test("behind a proxy that speaks TLS and keeps the sub-path", async ({page, context}, {outputDir}) => {
  makeCertificate(outputDir);
  const port = await freePort();
  const url = `https://localhost:${port}/services/weft`;
  const server = new Server(["--public-url", url]);
  await server.start();
  const headers =
    "proxy_set_header Host $host; proxy_set_header X-Forwarded-Proto $scheme; proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;";
  const nginx = await startNginx(
    outputDir,
    `${port} ssl`,
    `location /services/weft { proxy_pass ${server.origin}; ${headers} }`,
  );
  try {
    await expectToWork(page, url, server.token, outputDir);
    expect(await context.cookies()).toMatchObject([{path: "/services/weft", secure: true}]);
  } finally {
    nginx.kill();
    await server.dispose();
  }
});

test("over the server's own TLS", async ({page}, {outputDir}) => {
  makeCertificate(outputDir);
  const server = new Server(["--certificate", `${outputDir}/cert.pem`, "--key", `${outputDir}/key.pem`]);
  await server.start();
  try {
    await expectToWork(page, `${server.origin.replace("127.0.0.1", "localhost")}/`, server.token, outputDir);
  } finally {
    await server.dispose();
  }
});
