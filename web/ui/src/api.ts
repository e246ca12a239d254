// The one way to the gateway. Paths are those below /api/v1.
import { Cell } from "./cell";

/** A refusal by the gateway, or with status 0, no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Whether the last request was answered. */
export const connected = new Cell(true);
/** Whether the session has ended. Requests wait until it is false again, so that no page loses its place. */
export const loginNeeded = new Cell(false);
/** Counts the sessions begun. */
export const logins = new Cell(0);
/** The draft's revision, as last heard. */
export const revision = new Cell("");

type Parameter = string | number | boolean | undefined;

/** Adds a query to a path, leaving out what is empty. */
export function withQuery(path: string, parameters: Record<string, Parameter | Parameter[]>): string {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values].flat()) if (value !== undefined && value !== "" && value !== false) query.append(name, String(value));
  }
  return query.size ? `${path}?${query}` : path;
}

/** The address of a route, as for a download link. */
export const apiUrl = (path: string) => `api/v1${path}`;

export interface Options {
  signal?: AbortSignal;
  /** The revision of the draft that a change builds on; by default the last one heard. */
  revision?: string;
}

/** Asks for a login, and waits for it. */
function login(signal?: AbortSignal): Promise<void> {
  loginNeeded.set(true);
  return new Promise((resolve) => {
    const done = () => {
      unwatch();
      resolve();
    };
    const unwatch = loginNeeded.watch(done);
    signal?.addEventListener("abort", done, { once: true });
  });
}

/** Sends a Blob as it is, and any other body as JSON. */
export async function request(method: string, path: string, body?: unknown, options: Options = {}): Promise<Response> {
  const headers: Record<string, string> = {};
  if (method !== "GET") headers["If-Match"] = options.revision ?? revision.value;
  if (body !== undefined) headers["Content-Type"] = body instanceof Blob ? "application/octet-stream" : "application/json";
  const sentIn = logins.value;
  let response: Response;
  try {
    response = await fetch(apiUrl(path), { method, headers, signal: options.signal, body: body instanceof Blob ? body : JSON.stringify(body) });
  } catch (error) {
    if (options.signal?.aborted) throw error;
    connected.set(false);
    throw new ApiError(0, "The gateway does not answer.");
  }
  connected.set(true);
  if (response.status === 401 && path !== "/session") {
    if (sentIn === logins.value) await login(options.signal);
    return request(method, path, body, { ...options, revision: headers["If-Match"] });
  }
  // On a page that has just loaded, a change may come before any revision is heard.
  if (response.status === 428 && !headers["If-Match"]) return request(method, path, body, { ...options, revision: await latestRevision() });
  if (!response.ok) {
    const failure = (await response.json().catch(() => ({}))) as { error?: string };
    throw new ApiError(response.status, failure.error ?? `The gateway answered with status ${response.status}.`);
  }
  revision.set(response.headers.get("Draft-Revision") ?? revision.value);
  return response;
}

export async function send<T = unknown>(method: string, path: string, body?: unknown, options?: Options): Promise<T> {
  return (await (await request(method, path, body, options)).json()) as T;
}

export const get = <T>(path: string, options?: Options) => send<T>("GET", path, undefined, options);

export const latestRevision = async () => (await get<{ revision: string }>("/draft")).revision;

/** Calls heard for each Server-Sent Event, until the gateway ends them or the signal does. */
export async function listen<T>(method: string, path: string, body: unknown, signal: AbortSignal, heard: (event: T) => void): Promise<void> {
  const response = await request(method, path, body, { signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; reader; ) {
    const { done, value } = await reader.read();
    if (done) return;
    const events = (rest + value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) {
      const data: unknown = JSON.parse(event.slice(event.indexOf("data: ") + "data: ".length));
      if (event.startsWith("event: error")) throw new ApiError(422, (data as { error: string }).error);
      heard(data as T);
    }
  }
}

/** An error as a sentence for people. */
export function messageOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}
