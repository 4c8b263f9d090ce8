// English words that tell what a name beside them, or around them, is the name of.

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

/** Never part of a name, unless they join its parts. */
export const FUNCTION_WORDS = wordSet(`
  a an the this that these those my your his her its our their i you he she it we they me him them who whom
  whose which what when where why how and or but nor so yet if as at by for from in into of off on onto to up
  with within without about above across after against along among around before behind below beside between
  beyond despite during except inside near outside over since through throughout toward towards under unlike until
  upon via is are was were be been being am has have had do does did would shall should can could might must
  not no yes all any both each either every few many more most much neither other several some such there here
  then than also however although though because while whereas whether once thus hence please dear hi hello hey
  thanks regards sincerely today yesterday tomorrow now ok oh re cc later earlier meanwhile afterwards instead
  maybe perhaps former`);

export const CALENDAR = wordSet(`
  january february march april may june july august september october november december jan feb mar apr jun jul
  aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri`);

/** Inside a name, in lower case. */
export const PARTICLES = wordSet(`
  de del della der den des di da das do dos du la le van von ter ten bin ibn al el y zu af upon`);

/** Before a person's name, and no part of it. */
export const TITLES = wordSet(`
  mr mrs ms miss mx dr doctor prof professor sir dame lord lady madam rev reverend father bishop archbishop
  cardinal pope rabbi imam sheikh king queen prince princess duke duchess emperor empress baron count president
  chancellor minister senator sen governor gov mayor congressman congresswoman representative ambassador secretary
  judge justice general gen colonel col major maj captain capt lieutenant lt sergeant sgt admiral commander marshal
  officer detective inspector chairman chairwoman chair director manager executive ceo cfo cto founder coach nurse`);

/** A full stop after one of these does not end the name. */
export const ABBREVIATIONS = wordSet(`mr mrs ms mx dr prof rev sen gov gen col maj capt lt sgt st mt ft`);

export const LEGAL_FORMS = wordSet(`
  inc incorporated corp corporation co ltd limited llc llp lp plc gmbh ag kg sa sas sarl srl spa bv nv ab asa oy
  oyj pty pte`);

/** As a name's last word, or its last before "of". */
export const ORGANIZATION_HEADS = wordSet(`
  academy administration agency airlines airways alliance army assembly associates association authority band bank
  battalion board brigade brothers bureau cabinet cavalry center centre chamber charity choir church clinic club coalition
  college command commission committee company confederation congress conservatory consortium cooperative corps council
  court department directorate division embassy enterprises exchange faculty fc federation fleet force forces
  foundation fund gazette government group guard guild herald holdings hospital industries infantry institute
  institution journal laboratories laboratory labs league legion library magazine ministry motors museum nations navy
  office orchestra organisation organization parliament partners partnership party pharmaceuticals police
  polytechnic post press publishing railroad railway railways records regiment school secretariat seminary senate
  society sons squadron studios syndicate team technologies times tribunal tribune trust union united
  university ventures`);

/** These words also end names that are not companies', so the rest of the name must be a proper name too. */
export const TRADES = wordSet(`
  aerospace analytics automotive broadcasting capital communications computer construction consulting digital
  electric electronics energy engineering entertainment express finance financial global health healthcare
  insurance international logistics management manufacturing marine media mining network news oil petroleum pharma
  power radio research security service shipping software steel studio tech technology telecom television trading
  transport`);

export const PLACE_HEADS = wordSet(`
  abbey airport archipelago arena avenue basin bay beach borough boulevard bridge canal canyon castle cathedral
  cemetery channel city coast county creek dam delta desert district empire falls forest gardens glacier gulf
  hall harbor harbour heights highlands highway hill hills island islands isle isles kingdom lake lakes lane
  mountain mountains municipality oblast ocean palace parish park peak peninsula plain plains plateau prefecture
  province range region republic reservoir ridge river road sea springs square stadium state station strait street
  territory tower town township valley village`);

/** These take "of" into the name, as in Gulf of Mexico. */
export const PLACES_OF = wordSet(
  "bay city county district gulf isle kingdom province republic sea state states strait",
);

/** These take "for", as in Institute for Fiscal Studies. */
export const BODIES_FOR = wordSet(
  "agency association center centre council department foundation institute society",
);

export const PLACE_OPENERS = wordSet(`
  cape fort ft lake loch mount mt port river saint st san santa são los las rio`);

export const DIRECTIONS = wordSet(`
  north south east west northern southern eastern western central northeast northwest southeast southwest upper
  lower greater new`);

/** Names of events, works, laws and the like. */
export const OTHER_HEADS = wordSet(`
  act agreement award awards battle championship championships code conference convention cup day edition
  festival games law license licence medal olympics plan policy prize program programme project protocol report
  revolution series show standard summit tour treaty trophy war week`);

const ending = (source: string) => new RegExp(`(?:^|\\W)(?:${source})\\s+$`, "i");
const opening = (source: string) => new RegExp(`^(?:${source})(?!\\w)`);

const ROLES =
  "actor|actress|artist|author|brother|colleague|composer|daughter|director|drummer|editor|engineer|father|" +
  "founder|friend|guitarist|husband|leader|manager|mother|painter|player|poet|president|producer|scientist|" +
  "singer|sister|son|spokesman|spokeswoman|wife|writer";
const BODIES = "agency|band|bank|charity|club|company|firm|group|label|manufacturer|publisher|start-?up|team";
const AREAS =
  "capital|city|coast|county|district|island|north|south|east|west|province|region|state|town|village";

/** What stands just before a name, and what just after. The first that fits decides. */
export const CONTEXTS = [
  { kind: "Person", before: ending(`(?:${ROLES}),?|dear|hi|hello|thanks,?|name is|name:|married|said|says`) },
  { kind: "Person", before: ending("(?:founded|written|directed|composed|led|signed|prepared) by") },
  { kind: "Person", after: opening(",? \\(?(?:who|born|was born|died|married|aged|wrote|works (?:for|at))") },
  {
    kind: "Person",
    after: opening(
      ` (?:and (?:his|her)|himself|herself)|(?:['’]s|, (?:an?|the)| is (?:an?|the)) (?:${ROLES})`,
    ),
  },
  {
    kind: "Place",
    before: ending(
      `(?:${AREAS}) of|(?:based|born|died|held|headquartered|liv(?:es?|ed|ing)|located|offices?) in|near|moved to`,
    ),
  },
  {
    kind: "Place",
    after: opening(` is an? (?:\\w+ )?(?:city|county|district|island|municipality|river|town|village)`),
  },
  {
    kind: "Organization",
    before: ending(
      `${BODIES}|work(?:s|ed|ing)? (?:for|at)|employed by|joined|acquired(?: by)?|merged with|founded|partnered with|(?:subsidiary|ceo|cfo|cto|executive|officer|founder|employee) (?:of|at)`,
    ),
  },
  {
    kind: "Organization",
    after: opening(
      ` (?:has )?(?:acquired|acquires|announced|employs|merged|was (?:founded|acquired)|is (?:based|headquartered) in)|(?:,| is| was) an? (?:\\w+ ){0,2}(?:${BODIES}|subsidiary)`,
    ),
  },
  { kind: "Person", after: opening(" (?:said|says|told|replied|asked)") },
] as const;
