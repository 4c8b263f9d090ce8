/** A stretch of a text, in UTF-16 units, end exclusive. */
export interface Span {
  start: number;
  end: number;
}

export const NAME_KINDS = ["Person", "Organization", "Place"] as const;
export type NameKind = (typeof NAME_KINDS)[number];

export interface Name extends Span {
  /** Left out for a proper name that may be of anything. */
  kind?: NameKind;
  confidence?: number;
}

export const spanOf = (match: RegExpExecArray): Span => ({
  start: match.index,
  end: match.index + match[0].length,
});

/** In reading order. Of two spans that overlap, the one given first stays. */
export function withoutOverlaps<Found extends Span>(spans: readonly Found[]): Found[] {
  const taken = new Uint8Array(spans.reduce((last, { end }) => Math.max(last, end), 0));
  const kept = spans.filter(({ start, end }) => {
    if (start === end || taken.subarray(start, end).includes(1)) return false;
    taken.fill(1, start, end);
    return true;
  });
  return kept.sort((a, b) => a.start - b.start);
}
