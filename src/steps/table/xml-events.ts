import { SaxesParser } from "saxes";
import { type Bytes, chunksOf } from "../structured/bytes.js";
import { corrupt } from "../text/reading.js";

export interface XmlHandlers {
  open(name: string, attributes: Record<string, string | undefined>): void;
  text?(piece: string): void;
  /** `text` is all that came since the last tag. */
  close?(name: string, text: string): void;
}

/** Some writers put a prefix on every element. */
const local = (name: string) => name.slice(name.indexOf(":") + 1);

/** Yields after each chunk, so that the caller can take what its handlers have gathered. */
export function* xmlChunks(bytes: Bytes, handlers: XmlHandlers): Iterable<void> {
  const parser = new SaxesParser();
  let text = "";
  parser.on("error", () => {
    throw corrupt("a workbook");
  });
  const add = (piece: string) => {
    text += piece;
    handlers.text?.(piece);
  };
  parser.on("text", add);
  parser.on("cdata", add);
  parser.on("opentag", ({ name, attributes }) => {
    text = "";
    handlers.open(local(name), attributes);
  });
  parser.on("closetag", ({ name }) => handlers.close?.(local(name), text));
  const decoder = new TextDecoder();
  for (const chunk of chunksOf(bytes)) {
    parser.write(decoder.decode(chunk, { stream: true }));
    yield;
  }
  parser.close();
}

/** A part that is not there is empty. */
export function readXml(bytes: Bytes | undefined, handlers: XmlHandlers): void {
  if (bytes) Array.from(xmlChunks(bytes, handlers));
}
