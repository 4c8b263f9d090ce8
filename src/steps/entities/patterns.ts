// Users' own labels, found by regular expression.
import { z } from "zod";
import { messageOf } from "../../errors.js";
import { type Span, spanOf } from "./span.js";

/** Unicode mode refuses harmless escapes such as \-, so it is on only for a pattern that needs it. */
export const compilePattern = (source: string, flags = ""): RegExp =>
  new RegExp(source, `dg${flags}${/\\[pPu]\{|[\uD800-\uDBFF]/.test(source) ? "u" : ""}`);

const regexParam = z
  .string()
  .min(1)
  .superRefine((source, context) => {
    try {
      if (compilePattern(source).test("")) context.addIssue("it matches empty text");
    } catch (error) {
      context.addIssue(messageOf(error).replace(/^.*: /s, "it is not a regular expression: "));
    }
  });

export const labelledPattern = z.strictObject({
  label: z.string().regex(/^[A-Za-z]\w*$/, "expected a word such as Ticket: letters, digits and _"),
  pattern: regexParam,
  ignore_case: z.boolean().default(false),
});

export type LabelledPattern = z.infer<typeof labelledPattern>;

/** Gives the whole of each match, or its group called "value" if it has one. */
export function patternFinder({ pattern, ignore_case }: LabelledPattern): (text: string) => Span[] {
  const regex = compilePattern(pattern, ignore_case ? "i" : "");
  return (text) =>
    Array.from(text.matchAll(regex), (match) => {
      const [start, end] = match.indices?.groups?.value ?? [];
      return start === undefined || end === undefined ? spanOf(match) : { start, end };
    }).filter(({ start, end }) => text.slice(start, end).trim() !== "");
}
