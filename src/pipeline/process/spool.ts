// Statements that travel between processes: in memory if they are few, else in a file with one on each line.
import { createReadStream } from "node:fs";
import { open, type FileHandle } from "node:fs/promises";
import type { Statement } from "../../rdf/statement.js";

const BATCH_CHARS = 1 << 20;

export type Spooled = Statement[] | { path: string };

export class Spool {
  private batch: Statement[] = [];
  private chars = 0;
  private file?: { path: string; handle: FileHandle };

  constructor(private readonly newPath: () => Promise<string>) {}

  /** False when `flush` must be awaited before more is added. */
  add(statement: Statement): boolean {
    this.batch.push(statement);
    this.chars += statement.length;
    return this.chars < BATCH_CHARS;
  }

  async flush(): Promise<void> {
    if (this.batch.length === 0) return;
    if (!this.file) {
      const path = await this.newPath();
      this.file = { path, handle: await open(path, "wx", 0o600) };
    }
    await this.file.handle.appendFile(`${this.batch.join("\n")}\n`);
    this.batch = [];
    this.chars = 0;
  }

  /** Calls `write`, which adds the statements, and gives all of them. */
  async fill(write: () => Promise<void>): Promise<Spooled> {
    try {
      await write();
      if (!this.file) return this.batch;
      await this.flush();
      return { path: this.file.path };
    } finally {
      await this.file?.handle.close();
    }
  }
}

export async function* readSpooled(spooled: Spooled): AsyncIterable<Statement[]> {
  if (Array.isArray(spooled)) {
    if (spooled.length > 0) yield spooled;
    return;
  }
  let rest = "";
  // Not readline, which can also break a line at U+2028.
  for await (const chunk of createReadStream(spooled.path, {
    encoding: "utf8",
    highWaterMark: BATCH_CHARS,
  })) {
    const lines = (chunk as string).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    if (lines.length > 0) yield lines;
  }
}
