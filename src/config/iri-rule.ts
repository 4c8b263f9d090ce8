// RFC 3987, section 2.2. No repetition here can match the same text in two ways, so a bad IRI fails at once.
import { isIPv6 } from "node:net";

const planes = Array.from({ length: 13 }, (_, index) => (index + 1).toString(16))
  .map((plane) => `\\u{${plane}0000}-\\u{${plane}fffd}`)
  .join("");
const plain = `\\w.~!$&'()*+,;=\\-\\u{a0}-\\u{d7ff}\\u{f900}-\\u{fdcf}\\u{fdf0}-\\u{ffef}${planes}`;
const run = (more: string) => `(?:[${plain}${more}]|%[\\da-fA-F]{2})*`;
const authority = `//(?:${run(":")}@)?(?:\\[([\\da-fA-F:.]+)\\]|${run("")})(?::\\d*)?(?=[/?#]|$)`;
const IRI = new RegExp(
  `^[A-Za-z][A-Za-z\\d+.-]*:(?:${authority}|(?!//))${run(":@/?")}(?:#${run(":@/?")})?$`,
  "u",
);

export function iriRule(iri: string): string | undefined {
  const match = IRI.exec(iri);
  if (match && (match[1] === undefined || isIPv6(match[1]))) return undefined;
  return `${JSON.stringify(iri)} is not an absolute IRI such as "https://example.org/graph"`;
}
