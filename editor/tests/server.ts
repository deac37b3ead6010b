import {type ChildProcess, execFileSync, spawn} from "node:child_process";
import {once} from "node:events";
import {mkdtempSync, rmSync} from "node:fs";
import {tmpdir} from "node:os";
import {join, resolve} from "node:path";
import {createInterface} from "node:readline";

const command = resolve(process.env.WEFT_COMMAND ?? "../build/bin/weft");
const spectrumMaker = resolve(process.env.WEFT_MAKE_SPECTRUM ?? "../build/examples/make_spectrum");

export const weft = (...words: string[]) => execFileSync(command, words, {encoding: "utf8", stdio: "pipe"});
export const makeMzml = () => execFileSync(spectrumMaker, {maxBuffer: 1 << 26});

/** A real `weft serve` on loopback, with a state folder of its own. */
export class Server {
  /** The printed link, with the token. */
  link = "";
  private readonly state = mkdtempSync(join(tmpdir(), "weft-editor-"));
  private child?: ChildProcess;

  constructor(private readonly options: string[] = []) {}

  get origin(): string {
    return new URL(this.link).origin;
  }

  get token(): string {
    return new URL(this.link).searchParams.get("token") ?? "";
  }

  /** Started again, it has the same port and token. */
  async start(): Promise<void> {
    const port = this.link ? new URL(this.link).port : "0";
    const child = spawn(command, ["serve", "--port", port, "--state", this.state, ...this.options], {
      env: {...process.env, WEFT_TOKEN: undefined},
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.child = child;
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    const lines = createInterface({input: child.stdout});
    const [first] = await Promise.race([once(lines, "line"), once(lines, "close")]);
    const link = /https?:\/\/\S+/.exec(first ?? "");
    if (!link) throw new Error(`${command} serve printed no link: ${log}`);
    this.link ||= link[0];
  }

  async ask(path: string, body?: unknown, method = body === undefined ? "GET" : "POST") {
    const headers = {Authorization: `Bearer ${this.token}`};
    return fetch(`${this.origin}/api/${path}`, {
      method,
      headers,
      body: Buffer.isBuffer(body) ? new Uint8Array(body) : JSON.stringify(body),
    });
  }

  async json(path: string, body?: unknown) {
    return (await this.ask(path, body)).json();
  }

  async stop(): Promise<void> {
    if (this.child?.kill()) await once(this.child, "exit");
    this.child = undefined;
  }

  async dispose(): Promise<void> {
    await this.stop();
    rmSync(this.state, {recursive: true});
  }
}
