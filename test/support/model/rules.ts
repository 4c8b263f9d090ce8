// What the manual says that one source's graph holds, as plain data. It knows nothing of src/.

export interface Pipeline {
  /** Comes before each label. */
  prefix: string;
  /** Reads a "corrupt" file too. */
  lenient: boolean;
  /** Blocks a "secret" one. */
  guard: boolean;
  /** Has a step with a ttl, which states the world's rate. */
  rated: boolean;
  /** Fails for now on every file, during this outage. */
  downIn?: number;
}

export interface Settings {
  name: string;
  inbox: string;
  graph: string;
  archive?: string;
  pipeline: Pipeline;
  on_removed?: "keep" | "retract";
  on_replaced?: "keep" | "retract";
  keep_last_good: boolean;
}

export interface Version {
  key: string;
  text: string;
  state: "Present" | "Consumed" | "Gone";
  /** When its key was last seen to take these bytes. */
  seen: number;
  /** The archive that has its copy. */
  archive?: string;
  /** Once consumed, it is consumed again whenever it leaves its key. */
  consumed: boolean;
  /** It would have left the graph when it was overwritten, but for keep_last_good. */
  standsIn: boolean;
  /** It failed for good when it was last at its key, so it has no facts to keep. */
  failed?: boolean;
  /** Which write of these bytes was read. Each has another time, which the archive is told. */
  write?: number;
}

/** What an archive is told: that a version is now thus, or no longer its concern. */
export interface Note {
  id: number;
  version: Version;
  dropped: boolean;
}

/** What a ledger holds of one source. A backup is a copy of it. */
export interface Memory {
  versions: Version[];
  /** Notes that wait for the archive. */
  owed: Note[];
  /** How many of the archive's notes it has written or read. */
  knows: number;
  /** The settings of its last run. */
  ran?: Settings;
}

export const blankMemory = (): Memory => ({ versions: [], owed: [], knows: 0 });

let ticks = 0;

export type Outcome = "good" | "failed" | "transient";

/** Outages are numbered. The text "flaky3" fails during the third, and works after it. */
export function outcomeOf(text: string, pipeline: Pipeline, outage: number): Outcome {
  if (text === "corrupt" && !pipeline.lenient) return "failed";
  if (text === `flaky${outage}` || pipeline.downIn === outage) return "transient";
  return text === "secret" && pipeline.guard ? "failed" : "good";
}

/** Newest first. */
export const versionsOf = ({ versions }: Memory, key: string) =>
  versions.filter((version) => version.key === key).sort((a, b) => b.seen - a.seen);

const same = (a: Version, b: Version) => a.key === b.key && a.text === b.text;
/** The archive knows of the versions that a listing cannot give back. */
const noted = ({ archive, state, consumed }: Version) =>
  archive !== undefined && (state !== "Present" || consumed);

function note(memory: Memory, version: Version, dropped: boolean) {
  memory.owed.push({ id: ++ticks, version: { ...version }, dropped });
}

function change(memory: Memory, version: Version, changes: Partial<Version>) {
  const was = noted(version);
  Object.assign(version, changes);
  if (was || noted(version)) note(memory, version, !noted(version));
}

function drop(memory: Memory, version: Version, told = noted(version)) {
  memory.versions = memory.versions.filter((other) => other !== version);
  if (told) note(memory, version, true);
}

/** The archive hears even of a present version, which a backup may still have. */
export const forget = (memory: Memory, version: Version) =>
  drop(memory, version, version.archive !== undefined);

export function tell(memory: Memory, notes: Note[]) {
  notes.push(...memory.owed.splice(0).filter(({ id }) => !notes.some((known) => known.id === id)));
  memory.knows = notes.length;
}

function catchUp(memory: Memory, notes: Note[]) {
  for (const { version, dropped } of notes.slice(memory.knows)) {
    memory.versions = memory.versions.filter((other) => !same(other, version));
    if (!dropped) memory.versions.push({ ...version, state: version.consumed ? "Consumed" : "Gone" });
  }
}

export function lastGood(
  memory: Memory,
  key: string,
  { keep_last_good, pipeline }: Settings,
  outage: number,
) {
  const [newest, ...older] = versionsOf(memory, key);
  const failed = ({ text }: Version) => outcomeOf(text, pipeline, outage) === "failed";
  return keep_last_good && newest && failed(newest) ? older.find((version) => !failed(version)) : undefined;
}

export interface Run {
  settings: Settings;
  /** Texts by key. What is consumed is taken out of it. */
  inbox: Map<string, string>;
  /** The number of each key's last write. */
  writes: Map<string, number>;
  notes: Note[];
  outage: number;
  consume?: "good" | "all";
}

export function run(memory: Memory, { settings, inbox, writes, notes, outage, consume }: Run) {
  const { archive, on_replaced, on_removed = archive ? "keep" : "retract" } = settings;
  const outcome = (text: string) => outcomeOf(text, settings.pipeline, outage);
  catchUp(memory, notes);

  for (const key of new Set([...inbox.keys(), ...memory.versions.map(({ key }) => key)])) {
    const text = inbox.get(key);
    const versions = versionsOf(memory, key);
    const present = versions.find(({ state }) => state === "Present");
    let current: Version | undefined;

    if (text === undefined) {
      if (present?.consumed) change(memory, present, { state: "Consumed" });
      else if (present && on_removed === "keep") change(memory, present, { state: "Gone" });
      else if (present) drop(memory, present);
      if (present && !present.consumed && on_removed === "retract") {
        for (const version of versions)
          if (version.state === "Gone" && (version.standsIn || on_replaced === "keep")) drop(memory, version);
      }
    } else if (outcome(text) !== "transient" || !present || present.text === text) {
      // A version that fails for now does not overwrite a present one. At an empty key it is a new object.
      current = versions.find((version) => version.text === text);
      if (!current) {
        current = { key, text, state: "Present", seen: 0, consumed: false, standsIn: false };
        memory.versions.push(current);
      }
      if (current !== present || current !== versions[0])
        change(memory, current, { state: "Present", seen: ++ticks, standsIn: false });
      if (current.write !== writes.get(key)) change(memory, current, { write: writes.get(key) });
      Object.assign(current, { archive, failed: outcome(text) === "failed" });
      if (present && present !== current) {
        const standsIn = !present.consumed && on_removed === "retract" && on_replaced !== "keep";
        if (standsIn && (present.failed || present !== lastGood(memory, key, settings, outage)))
          drop(memory, present);
        else change(memory, present, { state: present.consumed ? "Consumed" : "Gone", standsIn });
      }
    }

    // A stand-in stays until a newer version is known to be good.
    const good = lastGood(memory, key, settings, outage);
    const speaker = good ?? versionsOf(memory, key)[0];
    for (const version of versionsOf(memory, key)) {
      const waits = version.seen < speaker.seen && outcome(speaker.text) === "transient";
      if (version.standsIn && version !== good && !waits) drop(memory, version);
      // A new archive gets every copy, but that of a version whose successor has yet to succeed.
      else if (version.archive && version.state !== "Present") version.archive = archive;
    }

    if (current && archive && (consume === "all" || (consume && outcome(current.text) === "good"))) {
      change(memory, current, { state: "Consumed", consumed: true });
      inbox.delete(key);
    }
  }
  tell(memory, notes);
  memory.ran = structuredClone(settings);
}

/** Each version with the one that replaced it, and whether what the steps say of it is in the graph. */
export function standing(memory: Memory, settings: Settings, outage: number) {
  return memory.versions.map((version) => {
    const [newest] = versionsOf(memory, version.key);
    const replacedBy = newest === version ? undefined : newest;
    const isLastGood = version === lastGood(memory, version.key, settings, outage);
    return {
      ...version,
      replacedBy,
      isLastGood,
      speaks: !replacedBy || isLastGood || settings.on_replaced !== "retract",
    };
  });
}
