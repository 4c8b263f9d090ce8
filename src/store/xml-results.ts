/* eslint-disable no-control-regex -- control characters are what is being replaced */

const FORBIDDEN = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g;
const FORBIDDEN_REFERENCE =
  /&#(?:x0*(?:[0-8bcef]|1[\da-f]|fff[ef])|0*(?:[0-8]|1[124-9]|2\d|3[01]|6553[45]));/gi;

/** XML 1.0 cannot carry most control characters, even as references, but engines write them. They become U+FFFD. */
export function wellFormed(body: string, mediaType: string): string {
  if (!/[+/]xml\b/.test(mediaType)) return body;
  return body.replace(FORBIDDEN, "\ufffd").replace(FORBIDDEN_REFERENCE, "\ufffd");
}

/** Oxigraph writes a carriage return raw, which an XML parser would read as a line feed. */
export const keepingReturns = (body: string, mediaType: string): string =>
  mediaType.includes("xml") ? body.replaceAll("\r", "&#13;") : body;
