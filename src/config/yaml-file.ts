// Reads a YAML file into plain data, and remembers where each part of it was.
import { readFileSync } from "node:fs";
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import type { Scalar, YAMLError } from "yaml";
import { codeOf, messageOf, Refusal } from "../errors.js";
import type { Path } from "./problems.js";

export interface YamlFile {
  data: unknown;
  /** "quadmill.yaml:12": the line of the path, or of as much of it as the file has. */
  locate: (path: Path) => string;
  /** The value as it was written. */
  scalarAt: (path: Path) => Scalar | undefined;
}

const UNREADABLE: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

function readText(file: string): string {
  try {
    // YAML counts a lone CR as a line break, but the parser does not: one comment would swallow the file.
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  } catch (cause) {
    const why = UNREADABLE[codeOf(cause) ?? ""] ?? messageOf(cause);
    throw new Refusal("invalid_config", `${file}: cannot read the configuration: ${why}`, { cause });
  }
}

const NEEDS_QUOTES = "a value that starts with *, !, &, |, > or another mark needs quotes";

/** Some of the parser's messages quote the text at fault, which may be a secret. */
function explain(error: YAMLError, line: string): string {
  if (/^ *\t/.test(line)) return "YAML is indented with spaces, and this line has a tab";
  if (line.includes("\u00a0")) return "this line has a no-break space (U+00A0) where YAML needs a plain one";
  if (line.startsWith("```")) return "a Markdown fence is not YAML; remove this line";
  if (error.code === "MULTIPLE_DOCS") return "expected one YAML document, and a second starts here";
  if (error.code === "TAG_RESOLVE_FAILED") return NEEDS_QUOTES;
  if (error.code === "BAD_DQ_ESCAPE")
    return "a backslash in double quotes starts an escape; use single quotes";
  if (/[[{].*[^"']\$\{/.test(line)) return "inside { } or [ ], ${VAR} needs quotes";
  return error.message.replace(/: .*/s, "");
}

export function readYaml(file: string): YamlFile {
  const text = readText(file);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: "error" });
  const lineAt = (offset: number) => Math.max(1, lineCounter.linePos(offset).line);

  // One mistake tends to raise several errors, so each line keeps its first.
  const mistakes = new Map<number, string>();
  const lines = text.split("\n");
  for (const error of [...document.errors, ...document.warnings]) {
    const line = lineAt(error.pos[0]);
    if (!mistakes.has(line)) mistakes.set(line, explain(error, lines[line - 1] ?? ""));
  }
  visit(document, {
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      const line = lineAt(alias.range?.[0] ?? 0);
      if (!target) mistakes.set(line, `no anchor has this name; ${NEEDS_QUOTES}`);
      else if (ancestors.includes(target)) mistakes.set(line, "an alias cannot be inside its own anchor");
    },
  });
  if (mistakes.size > 0) {
    const sorted = [...mistakes].sort(([a], [b]) => a - b);
    throw new Refusal("invalid_config", sorted.map(([line, why]) => `${file}:${line}: ${why}`).join("\n"));
  }

  function find(path: Path): { node: unknown; offset: number } {
    let node: unknown = document.contents;
    let offset = document.contents?.range[0] ?? 0;
    for (const key of path) {
      if (isAlias(node)) node = node.resolve(document);
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === String(key)) : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      const start = pair?.key ?? node;
      if (isNode(start)) offset = start.range?.[0] ?? offset;
    }
    return { node, offset };
  }

  let data: unknown;
  try {
    data = document.toJS({ maxAliasCount: 10_000 });
  } catch (cause) {
    throw new Refusal("invalid_config", `${file}: ${messageOf(cause)}`, { cause });
  }
  return {
    data: data ?? {},
    locate: (path) => `${file}:${lineAt(find(path).offset)}`,
    scalarAt(path) {
      const { node } = find(path);
      return isScalar(node) ? node : undefined;
    },
  };
}
