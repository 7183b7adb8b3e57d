// What the example agents share: their settings, one tool, and a line about each reply.
import { randomUUID } from "node:crypto";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { sep } from "node:path";
import { z } from "zod";

export const proxy: string = process.env.PROXY_URL ?? "http://127.0.0.1:7878";
// One name for each conversation. Keep it with the history if you resume later.
export const session: Record<string, string> = { "X-Unelide-Session": process.env.SESSION ?? randomUUID() };

export const prompt = "Answer questions about the files in this folder.";
export const task: string = process.argv.slice(2).join(" ") || "What is in this folder?";
export const description = 'Read a file, or list a folder. The top folder is ".".';
export const input = z.object({ path: z.string() });

/** Runs the tool. An error is a result too, so that the model can try again. */
export async function read(given: unknown): Promise<string> {
  try {
    const { path } = input.parse(given);
    const target = await realpath(path);
    if (!(target + sep).startsWith(process.cwd() + sep)) {
      return `error: ${path} is outside this folder`;
    }
    return (await stat(target)).isDirectory() ? (await readdir(target)).join("\n") : await readFile(target, "utf8");
  } catch (error) {
    return String(error);
  }
}

/** Says what Unelide made of a request. One that passed through has no such headers. */
export function report(headers: Headers): void {
  const id = headers.get("x-unelide-session");
  if (id !== null) {
    const window = headers.get("x-unelide-window");
    const saved = headers.get("x-unelide-saved-tokens");
    console.error(`session ${id}, window ${window}, ${saved} tokens saved`);
  }
}
