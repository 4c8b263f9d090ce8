import { Refusal } from "../errors.js";
import { chunksOfFile } from "../ledger/search/chunks.js";
import { hashesOf } from "../workspace/choose-file.js";
import type { Workspace } from "../workspace/workspace.js";

export function fileText(workspace: Workspace, file: string): string {
  const { db } = workspace.ledger;
  const [sha256, ...others] = hashesOf(workspace, file);
  if (others.length > 0)
    throw new Refusal("ambiguous_file", `Several files have been at ${file}. Give the hash of one.`);
  const chunks = db.read(() => chunksOfFile(db, sha256!));
  return chunks
    .map(({ text, overlap }) => (overlap ? [...text].slice(overlap).join("").trimStart() : text))
    .join("\n\n");
}
