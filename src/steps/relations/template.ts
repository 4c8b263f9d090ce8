// A relation's pattern: a regular expression around the slots {subject} and {object}, which stand for mentions.
import { messageOf } from "../../errors.js";
import { compilePattern } from "../entities/patterns.js";
import type { Span } from "../entities/span.js";

export interface Slot {
  role: "subject" | "object";
  /** The last parts of class IRIs, or users' labels. Any class, if there is none. */
  classes: string[];
}

export interface Template {
  /** In the order of the text. With only a subject, the object is the group called "value". */
  slots: Slot[];
  /** The words that match, if the text around these mentions does. */
  match(text: string, first: Span, last: Span): (Span & { value?: string }) | undefined;
}

const SLOT = /\{(subject|object)(?::([\w|]+))?\}/g;

/** Spaces and Markdown's emphasis, or one line break. A blank line ends a sentence. */
const SPACE = String.raw`(?:[*_]{0,3}(?:[^\S\n]+(?:\n[^\S\n]*)?|\n[^\S\n]*)[*_]{0,3})`;

const loosen = (source: string) =>
  source.replace(/\\.|\[(?:\\.|[^\]\\])*\]| +/g, (part) => (part.startsWith(" ") ? SPACE : part));

function part(source: string, wrap: (loosened: string) => string, flags: string): RegExp {
  try {
    // Alone first: a bracket that is left open must not be closed by the wrapping.
    compilePattern(source);
    return compilePattern(wrap(loosen(source)), `y${flags}`);
  } catch (cause) {
    const reason = messageOf(cause).replace(/^.*: /s, "");
    throw new Error(
      `${JSON.stringify(source)} is not a regular expression (${reason}); no bracket may enclose a slot`,
      { cause },
    );
  }
}

function matchAt(regex: RegExp, text: string, index: number) {
  regex.lastIndex = index;
  return regex.exec(text);
}

/** Throws if the pattern is not valid, saying why. */
export function compileTemplate(pattern: string, ignoreCase: boolean): Template {
  const slots = Array.from(pattern.matchAll(SLOT), ([, role, classes]) => ({
    role: role as Slot["role"],
    classes: classes?.split("|") ?? [],
  }));
  const roles = [...slots.map(({ role }) => role), ...(pattern.includes("(?<value>") ? ["object"] : [])];
  if (roles.sort().join() !== "object,subject") {
    throw new Error("it needs one {subject}, and one {object} or, for a literal, one group (?<value>…)");
  }
  const sources = pattern.replace(SLOT, "\0").split("\0");
  const flags = ignoreCase ? "i" : "";
  const before = part(sources[0] ?? "", (source) => `(?<=(?<lead>${source}))`, `m${flags}`);
  const between = part(slots.length > 1 ? (sources[1] ?? "") : "", (source) => `(?:${source})$`, flags);
  const after = part(sources.at(-1) ?? "", (source) => source, `m${flags}`);

  return {
    slots,
    match(text, first, last) {
      if (!matchAt(between, text.slice(first.end, last.start), 0)) return undefined;
      const [lead, tail] = [matchAt(before, text, first.start), matchAt(after, text, last.end)];
      if (!lead || !tail) return undefined;
      const start = first.start - (lead.groups?.lead?.length ?? 0);
      return { start, end: last.end + tail[0].length, value: lead.groups?.value ?? tail.groups?.value };
    },
  };
}
