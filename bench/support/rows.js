const time = (seconds) => `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;

export const shown = ({ seconds, megabytes }) =>
  time(seconds) + (megabytes > 0 ? `, ${Math.round(megabytes)} MB` : "");

/** A row of the table: our time over theirs against the most that it may be, and perhaps a bound on memory. */
export function row(
  work,
  ours,
  beside,
  theirs,
  { ratio = ours.seconds / theirs.seconds, atMost, underMegabytes = Infinity },
) {
  const target = `at most ${atMost.toFixed(2)}${underMegabytes < Infinity ? `; under ${underMegabytes} MB` : ""}`;
  const verdict = ratio <= atMost && ours.megabytes < underMegabytes ? "met" : "missed";
  return [work, shown(ours), `${beside}: ${shown(theirs)}`, ratio.toFixed(2), `${target}: ${verdict}`];
}

/** A row with nothing beside it. */
export const figure = (work, value) => [work, value, "", "", ""];

/** A row for a figure that has a bound of its own. */
export const bounded = (work, value, unit, atMost) => [
  ...figure(work, `${Number(value.toPrecision(3))} ${unit}`).slice(0, -1),
  `at most ${atMost}: ${value <= atMost ? "met" : "missed"}`,
];
