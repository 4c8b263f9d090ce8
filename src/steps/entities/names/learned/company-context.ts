// Words that say outright that a name is a company's. The model looks only two words each way, and so misses most.
import { wordSet } from "../cues.js";
import type { Stretch } from "./candidates.js";
import type { Token } from "./tokens.js";

const COMPANY =
  "subsidiary|company|corporation|firm|manufacturer|maker|supplier|retailer|insurer|airline|conglomerate|start ?-? ?up";

/** The first word of each phrase below, so that most names need no more than one look-up. */
const OPENS = wordSet("is was , has acquired merged said 's");
const AFTER = new RegExp(
  `^(?:(?:is|was|,) (?:an?|the) (?:(?!of |by |for |from |in |at |the )[\\p{L}-]+ ){0,4}(?:${COMPANY}) (?!'s)` +
    `|(?:is|was) headquartered |(?:has )?(?:acquired|merged with) (?!an? |his |her )|said it (?:has|had|would|will) |'s (?:subsidiar|shareholder|parent company))`,
  "u",
);
const CLOSES = wordSet("of with subsidiary");
const BEFORE = /(?:^| )(?:(?:subsidiary|ceo) of|(?:merged|merger) with|subsidiary)$/;

const keysOf = (tokens: Token[]) => tokens.map(({ spelling }) => spelling.key).join(" ");

export function isCalledCompany(tokens: Token[], { first, last }: Stretch): boolean {
  const [before, after] = [(tokens[first - 1] as Token).spelling, (tokens[last + 1] as Token).spelling];
  // They say so of the whole run of capitals.
  if (after.capital || (before.capital && before.key !== "the") || !(tokens[first] as Token).spelling.capital)
    return false;
  // Nor do they say where "Acme Corp of Oslo" ends.
  for (let at = first; at < last; at++) if (!(tokens[at] as Token).spelling.capital) return false;
  if (CLOSES.has(before.key) && BEFORE.test(keysOf(tokens.slice(first - 2, first))))
    return after.key !== "'s" && after.key !== "-";
  // In "Acme of Oslo, a maker of pumps", the words are about Acme.
  const isSubject = !before.word || before.key === "the" || before.key === "that";
  const isPartOfPlace = before.key === "," && (tokens[first - 2] as Token).spelling.capital;
  return (
    isSubject &&
    !isPartOfPlace &&
    OPENS.has(after.key) &&
    AFTER.test(`${keysOf(tokens.slice(last + 1, last + 10))} `)
  );
}
