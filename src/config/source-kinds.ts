// What the configuration knows of each kind of source. storage/open.ts has their connectors.
import { fileURLToPath } from "node:url";
import { messageOf } from "../errors.js";
import { AZURE } from "./kinds/azure.js";
import { KAFKA } from "./kinds/kafka.js";
import { PLUGIN } from "./kinds/plugin.js";
import { SQL } from "./kinds/sql.js";
import { WEB } from "./kinds/web.js";
import type { SourceKind } from "./kinds/kind.js";
import { valueAt } from "./problems.js";

const FOLDER: SourceKind = {
  ...{ name: "a folder", schemes: ["file"], form: "a local path" },
  ...{ verbatim: true, deletes: true, archives: true },
  locationProblem(location) {
    try {
      if (location.startsWith("file://")) fileURLToPath(location);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  },
};

const S3: SourceKind = {
  ...{ name: "a bucket", schemes: ["s3"], form: "s3://BUCKET/PREFIX" },
  ...{ verbatim: true, deletes: true, archives: true },
  keys: ["event_hints"],
  problems(source) {
    if (valueAt(source, ["event_hints"]) !== true || valueAt(source, ["schedule"]) !== undefined) return [];
    const message = "needs a schedule: events can be lost, and only a scheduled listing makes up for that";
    return [{ path: ["event_hints"], message }];
  },
  locationProblem: (location) =>
    /^s3:\/\/[\w.-]+(\/|$)/.test(location) ? undefined : "expected s3://BUCKET or s3://BUCKET/PREFIX",
};

export const SOURCE_KINDS: readonly SourceKind[] = [S3, AZURE, WEB, SQL, KAFKA, PLUGIN, FOLDER];

/** A local path counts as "file". */
export const schemeOf = (location: string): string =>
  /^([a-z][a-z\d+.-]+):\/\//i.exec(location)?.[1] ?? "file";

/** Any other scheme is a plug-in's. */
export function kindOf(location: string): SourceKind {
  return SOURCE_KINDS.find(({ schemes }) => schemes.includes(schemeOf(location))) ?? PLUGIN;
}
