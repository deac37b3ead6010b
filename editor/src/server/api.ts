import {create} from "zustand";
import type {Job, StoredFile} from "./types";

export type Link = "connecting" | "connected" | "lost" | "locked";

/** How the last request fared. */
export const useLink = create<Link>(() => "connecting");

/** The server names the file that a fault is in, which for a graph sent to it says nothing. */
export const withoutSource = (message: string) => message.replace(/^the graph: /, "");

async function reasonOf(reply: Response): Promise<string> {
  const body = (await reply.json().catch(() => ({}))) as {error?: string};
  return withoutSource(body.error ?? `the server answered with status ${reply.status}`);
}

async function request(path: string, options: RequestInit): Promise<Response> {
  const reply = await fetch(`api/${path}`, options).catch((error: unknown) => {
    if (options.signal?.aborted) throw error;
    useLink.setState("lost");
    throw new Error("the server cannot be reached");
  });
  useLink.setState(reply.status === 401 ? "locked" : "connected");
  if (!reply.ok) throw new Error(await reasonOf(reply));
  return reply;
}

export async function get<Reply>(path: string, signal?: AbortSignal): Promise<Reply> {
  return (await request(path, {signal})).json() as Promise<Reply>;
}

/** The body is JSON text, which callers also use to tell whether a request has changed. */
export async function post<Reply>(path: string, body: string, signal?: AbortSignal): Promise<Reply> {
  const headers = {"Content-Type": "application/json"};
  return (await request(path, {method: "POST", headers, body, signal})).json() as Promise<Reply>;
}

export async function remove(path: string): Promise<void> {
  await request(path, {method: "DELETE"});
}

export async function upload(file: File): Promise<StoredFile> {
  const headers = {"Content-Type": "application/octet-stream"};
  const reply = await request(`files?name=${encodeURIComponent(file.name)}`, {method: "POST", headers, body: file});
  return reply.json() as Promise<StoredFile>;
}

export const resultUrl = (job: Job, output: number) => `api/jobs/${job.id}/results/${output}`;
export const hasEnded = (job: Job) => job.state !== "queued" && job.state !== "running";
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
