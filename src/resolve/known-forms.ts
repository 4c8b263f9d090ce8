// Short forms that no rule gives. Two letters are the initials of too much, so only these count.

/** Postal codes. Left out: LA, which is as often Los Angeles, and WA, which is Western Australia too. */
const US_STATES = `alabama al, alaska ak, arizona az, arkansas ar, california ca, colorado co, connecticut ct, delaware de,
  florida fl, georgia ga, hawaii hi, idaho id, illinois il, indiana in, iowa ia, kansas ks, kentucky ky, maine me,
  maryland md, massachusetts ma, michigan mi, minnesota mn, mississippi ms, missouri mo, montana mt, nebraska ne,
  nevada nv, new hampshire nh, new jersey nj, new mexico nm, new york ny, north carolina nc, north dakota nd, ohio oh,
  oklahoma ok, oregon or, pennsylvania pa, rhode island ri, south carolina sc, south dakota sd, tennessee tn, texas tx,
  utah ut, vermont vt, virginia va, west virginia wv, wisconsin wi, wyoming wy`;

/** By form. Like any acronym, they join only a name of the same class that some file writes in capitals. */
export const KNOWN_ACRONYMS = new Map<string, string[]>([
  ["united states", ["us", "usa"]],
  ["united states of america", ["us"]],
  ["united kingdom", ["uk"]],
  ["united nations", ["un"]],
  ["european union", ["eu"]],
  ["new zealand", ["nz"]],
  ...US_STATES.split(/,\s+/).map((pair): [string, string[]] => [pair.slice(0, -3), [pair.slice(-2)]]),
]);

export const KNOWN_SHORT_FORMS = new Map<string, string[]>([["united states of america", ["united states"]]]);
