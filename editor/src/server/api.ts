import {create} from "zustand";
import type {Job, StoredFile} from "./types";

export type Link = "connecting" | "connected" | "lost" | "locked";

/** How the last request fared. */
export const useLink = create<Link>(() => "connecting");

/** The server names the file that a fault is in, which for a graph sent to it says nothing, and the command's options. */
export const inEditorsWords = (message: string) =>
  message
    .replace(/^the graph: /, "")
    .replace(/with --columns(, as in --columns [\d,]+)?/, "under Columns")
    .replace("with --spectrum", "under Spectrum");

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

async function request(path: string, options: RequestInit): Promise<Response> {
  const reply = await fetch(`api/${path}`, options).catch((error: unknown) => {
    if (options.signal?.aborted) throw error;
  });
  // A proxy answers for a server that has gone.
  if (!reply || reply.status === 502) {
    useLink.setState("lost");
    throw new Error("the server cannot be reached");
  }
  useLink.setState(reply.status === 401 ? "locked" : "connected");
  if (reply.ok) return reply;
  const body = (await reply.json().catch(() => ({}))) as {error?: string};
  throw new Refusal(
    reply.status,
    inEditorsWords(body.error ?? `the server answered ${reply.status} ${reply.statusText}`),
  );
}

export async function get<Reply>(path: string, signal?: AbortSignal): Promise<Reply> {
  return (await request(path, {signal})).json() as Promise<Reply>;
}

/** The body is JSON text, which callers also use to tell whether a request has changed. */
export async function post<Reply>(path: string, body: string, signal?: AbortSignal): Promise<Reply> {
  const headers = {"Content-Type": "application/json"};
  return (await request(path, {method: "POST", headers, body, signal})).json() as Promise<Reply>;
}

export async function put<Reply>(path: string, body: unknown): Promise<Reply> {
  return (await request(path, {method: "PUT", body: JSON.stringify(body)})).json() as Promise<Reply>;
}

export async function remove(path: string): Promise<void> {
  await request(path, {method: "DELETE"});
}

export async function upload(file: File): Promise<StoredFile> {
  const headers = {"Content-Type": "application/octet-stream"};
  const reply = await request(`files?name=${encodeURIComponent(file.name)}`, {method: "POST", headers, body: file});
  const {id, name, size} = (await reply.json()) as StoredFile;
  return {id, name, size};
}

export const resultUrl = (job: Job, output: number) => `api/jobs/${job.id}/results/${output}`;
export const hasEnded = (job: Job) => job.state !== "queued" && job.state !== "running";
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
