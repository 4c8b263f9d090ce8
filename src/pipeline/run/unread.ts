// What was left out of a file, as part of a result: so it comes into the graph and leaves it as any fact does.
import { fileIri } from "../../rdf/iri.js";
import { type Statement, stringTerm } from "../../rdf/statement.js";
import { qm } from "../../rdf/vocabulary.js";
import { type Unread, unreadText } from "../define/unread.js";
import type { NewResult } from "../results.js";

/** The statements, and then a qm:unread for each of `unread`. */
export async function* withUnread(
  statements: NewResult["statements"] = [],
  sha256: string,
  unread: readonly Unread[],
): AsyncGenerator<Statement[]> {
  yield* statements;
  const texts = new Set(unread.flatMap((each) => (each.kept ? [] : `${unreadText(each)} [${each.code}]`)));
  yield Array.from(texts, (text) => `<${fileIri(sha256)}> <${qm("unread")}> ${stringTerm(text)}`);
}
