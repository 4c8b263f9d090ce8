import type { Span } from "../entities/span.js";

export interface Ends {
  subject?: Span;
  object: Span;
}

/** A sentence, cut at the two ends of a fact. White space is single spaces, and Markdown's emphasis is gone. */
export interface Wording {
  before: string;
  between: string;
  after: string;
  subjectFirst: boolean;
}

const plain = (text: string) => text.replace(/[*_]+/g, "").replace(/\s+/g, " ");

export function wordingOf(text: string, sentence: Span, { subject, object }: Ends): Wording {
  // An implied subject counts as standing at the start of the sentence.
  const own = subject ?? { start: sentence.start, end: sentence.start };
  const subjectFirst = own.start <= object.start;
  const [first, last] = subjectFirst ? [own, object] : [object, own];
  return {
    before: plain(text.slice(sentence.start, first.start)),
    between: plain(text.slice(first.end, last.start)),
    after: plain(text.slice(last.end, sentence.end)),
    subjectFirst,
  };
}
