// RFC 3987's `IRI` rule, which is what Oxigraph's strict parser accepts.
import { isIPv6 } from "node:net";

// Percent signs and characters beyond ASCII pass here, and are checked on their own below.
const PLAIN = "\\w.~!$&'()*+,;=%\\u00a0-\\uffff\\-";
const SHAPE = new RegExp(
  "^[A-Za-z][A-Za-z\\d+.-]*:" +
    `(?://(?:[${PLAIN}:]*@)?(?:\\[([^\\]]*)\\]|[${PLAIN}]*)(?::\\d*)?(?![^/?#])|(?!//))` +
    `[${PLAIN}:@/]*(?:\\?[${PLAIN}:@/?]*)?(?:#[${PLAIN}:@/?]*)?$`,
);
const FUTURE_ADDRESS = /^[vV][\dA-Fa-f]+\.[\w.~!$&'()*+,;=:-]+$/;
const NEVER_ALLOWED = /[^!#-;=?-[\]_a-z~\u00a0-\uffff]/;

/** Why the text is not an absolute IRI, as a phrase such as "it has no scheme, …"; undefined if it is one. */
export function iriProblem(text: string): string | undefined {
  const match = SHAPE.exec(text);
  if (!match) return shapeProblem(text);
  if (/%(?![\dA-Fa-f]{2})/.test(text)) return 'it has a "%" without two hex digits after it (write %25)';
  const address = match[1];
  if (address !== undefined && !FUTURE_ADDRESS.test(address) && (address.includes("%") || !isIPv6(address))) {
    return "its host is in brackets but is not an IPv6 address";
  }
  return /[\ud800-\uffff]/.test(text) ? highCharacterProblem(text) : undefined;
}

function shapeProblem(text: string): string {
  if (!/^[A-Za-z][A-Za-z\d+.-]*:/.test(text)) return 'it has no scheme, such as "https:" or "urn:"';
  const bad = NEVER_ALLOWED.exec(text);
  if (bad) return mustBeEncoded(bad[0].charCodeAt(0));
  if (text.indexOf("#") !== text.lastIndexOf("#")) return 'it has a second "#" (write %23)';
  if (/[[\]]/.test(text)) return "it has a square bracket outside an IPv6 address (write %5B or %5D)";
  return "its host or port is malformed";
}

function highCharacterProblem(text: string): string | undefined {
  let part: "start" | "query" | "fragment" = "start";
  for (const char of text) {
    if (char === "#") part = "fragment";
    else if (char === "?" && part === "start") part = "query";
    const code = char.codePointAt(0) ?? 0;
    if (!isPublic(code) && !(part === "query" && isPrivate(code))) return mustBeEncoded(code);
  }
  return undefined;
}

function isPublic(code: number): boolean {
  if (code <= 0xffff) {
    return code < 0xd800 || (code >= 0xf900 && code <= 0xfdcf) || (code >= 0xfdf0 && code <= 0xffef);
  }
  return (code & 0xffff) <= 0xfffd && (code < 0xe0000 || (code >= 0xe1000 && code < 0xf0000));
}

function isPrivate(code: number): boolean {
  return (code >= 0xe000 && code <= 0xf8ff) || (code >= 0xf0000 && (code & 0xffff) <= 0xfffd);
}

function mustBeEncoded(code: number): string {
  if (code === 0x20) return "it has a space (write %20)";
  const name =
    code > 0x20 && code < 0x7f
      ? `the character ${String.fromCharCode(code)}`
      : `the character U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  return `it has ${name}, which must be percent-encoded`;
}
