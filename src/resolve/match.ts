// Decides, for the names of one form, which longer name they stand for. A name joins at most one other, and only
// ever a fuller one, so a wrong link cannot chain two entities together.
import type { Tallies } from "../ledger/tables/names.js";
import { hasLegalForm } from "./forms.js";

export interface Named {
  name: string;
  form: string;
  tallies: Tallies;
}

export interface Longer extends Named {
  reason: string;
  shortForms: ReadonlyMap<string, string>;
}

export interface Link {
  parent: string | null;
  reason: string | null;
}

/** Where several are as heavy, the first. */
const KINDS = ["Organization", "Place", "Person"];

export function weightOf(names: Pick<Named, "tallies">[], kind: string): number {
  return names.reduce((sum, { tallies }) => sum + (tallies.class.get(kind) ?? 0), 0);
}

const heaviest = (weigh: (kind: string) => number) =>
  KINDS.reduce((best, kind) => (weigh(kind) > weigh(best) ? kind : best));

export const kindOf = (names: Pick<Named, "tallies">[]): string => heaviest((kind) => weightOf(names, kind));

/** For each of `names`, which all have one form and are in order, the name that it joins. */
export function match(names: Named[], longer: Longer[]): Link[] {
  const target = onlyCandidate(names, longer);
  const sameForm = { parent: names[0]!.name, reason: "spelling" };
  return names.map((_, index) =>
    index > 0 ? sameForm : { parent: target?.name ?? null, reason: target?.reason ?? null },
  );
}

function onlyCandidate(names: Named[], longer: Longer[]): Longer | undefined {
  // "Zarkos Corp" speaks for "Zarkos" being a company, if any file took it for one.
  const companies =
    weightOf(names, "Organization") > 0 ? longer.filter(({ reason }) => reason === "legal form") : [];
  const kind = heaviest((each) => weightOf(each === "Organization" ? [...names, ...companies] : names, each));
  const inCapitals = names.some(({ tallies }) =>
    [...tallies.label.keys()].some((label) => !/\p{Ll}/u.test(label)),
  );
  const candidates = longer.filter(
    (one) => kindOf([one]) === kind && (one.reason !== "acronym" || inCapitals),
  );

  const byLegalForm = candidates.filter(({ reason }) => reason === "legal form");
  // What is firmer is not outweighed by what is only possible.
  const attested = candidates.filter(({ reason }) => reason === "used in a file");
  const considered = [byLegalForm, attested, candidates].find((some) => some.length > 0) ?? [];
  if (hasLegalForm(names[0]!.form) && considered !== byLegalForm) return undefined;

  // "John Kennedy" and "John F. Kennedy" are one candidate for "Kennedy".
  const covered = new Set(
    considered.flatMap(({ shortForms }) =>
      [...shortForms].flatMap(([form, reason]) => (reason === "rival" ? [] : form)),
    ),
  );
  const fullest = considered.filter(({ form }) => !covered.has(form));
  const [first] = fullest;
  if (!first || first.reason === "rival" || fullest.some(({ form }) => form !== first.form)) return undefined;
  // Any file about "Sony Music" may call it "Sony". That says nothing of what other files mean by it.
  const isClipped = considered === attested && first.form.startsWith(`${names[0]!.form} `);
  return isClipped && candidates.some((other) => !mayBeOne(first, other)) ? undefined : first;
}

const mayBeOne = (a: Longer, b: Longer) =>
  a.form === b.form ||
  [a.shortForms.get(b.form), b.shortForms.get(a.form)].some((reason) => reason && reason !== "rival");
