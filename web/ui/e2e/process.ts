import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { expect } from "@playwright/test";

export const root = resolve(import.meta.dirname, "../../..");
export const binary = resolve(root, "bin/gateway");

/** A run of bin/gateway. */
export class Process {
  /** Standard output and error so far. */
  output = "";
  private child: ChildProcess;

  constructor(dir: string, ...args: string[]) {
    const env = { ...process.env, AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "dummy", AWS_EC2_METADATA_DISABLED: "true" };
    this.child = spawn(binary, args, { cwd: dir, env });
    for (const stream of [this.child.stdout, this.child.stderr]) stream?.on("data", (data: Buffer) => (this.output += data.toString()));
  }

  /** Waits for the process to print something, and returns that. */
  async said(pattern: RegExp): Promise<string> {
    await expect.poll(() => this.output, { intervals: [50] }).toMatch(pattern);
    return pattern.exec(this.output)?.[0] ?? "";
  }

  async stop() {
    if (this.child.exitCode === null && this.child.kill()) await once(this.child, "exit");
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await once(server.close(), "close");
  return port;
}
