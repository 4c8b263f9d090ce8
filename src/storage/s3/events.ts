// The keys that S3 event notifications name. Nothing else in an event is believed, not even whether it is a removal.
import { parseS3, withSlash } from "../location.js";
import { inScope } from "../scope.js";
import type { Scope } from "../storage.js";
import { isKey, S3_NAMING } from "./naming.js";

interface Named {
  bucket: string;
  key: string;
}

interface Subject {
  bucket?: { name?: unknown };
  object?: { key?: unknown };
}

/** Every shape at once: a record of S3's or MinIO's, an event of EventBridge's, and the envelopes around them. */
interface Message {
  Records?: unknown;
  Message?: unknown;
  Sns?: unknown;
  body?: unknown;
  Event?: unknown;
  eventName?: unknown;
  eventSource?: unknown;
  s3?: Subject;
  detail?: Subject;
}

/** Records from SQS, from SNS, from S3 take about ten. */
const MAX_DEPTH = 16;

/** As in an HTML form: "+" is a space. A key that cannot have been encoded is taken as it stands. */
function decoded(key: string): string {
  try {
    return decodeURIComponent(key.replaceAll("+", " "));
  } catch {
    return key;
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined if any part is not understood, since that part may be about any key. */
function namedIn(value: unknown, depth = 0): Named[] | undefined {
  if (depth > MAX_DEPTH) return undefined;
  if (typeof value === "string") return namedIn(parsed(value), depth + 1);
  if (Array.isArray(value)) {
    const each = value.map((part) => namedIn(part, depth + 1));
    return each.length > 0 && each.every((named) => named !== undefined) ? each.flat() : undefined;
  }
  const message = (value ?? {}) as Message;
  const inner = message.Records ?? message.Sns ?? message.Message ?? message.body;
  if (inner !== undefined) return namedIn(inner, depth + 1);
  if (message.Event === "s3:TestEvent") return [];

  const subject = message.s3 ?? message.detail;
  const [bucket, key] = [subject?.bucket?.name, subject?.object?.key];
  if (typeof bucket !== "string" || typeof key !== "string") return undefined;
  // MinIO can report reads, which are mostly our own.
  if (typeof message.eventName === "string" && message.eventName.includes("ObjectAccessed")) return [];
  // A record's key is encoded by specification. Where that is not certain, the bucket is asked for both spellings.
  const isEncoded = message.s3 !== undefined && message.eventSource !== "ceph:s3";
  return (isEncoded ? [decoded(key)] : [key, decoded(key)]).map((spelling) => ({ bucket, key: spelling }));
}

/**
 * The keys of a source that a webhook's body names, below its prefix and within its filters. Empty if the body is
 * about something else. Undefined if only a listing can tell what it means.
 */
export function keysInEvents(
  body: string,
  source: { input_path: string } & Pick<Scope, "recursive" | "include" | "exclude">,
): string[] | undefined {
  const { bucket, key: path } = parseS3(source.input_path);
  const named = namedIn(body)?.filter((each) => each.bucket === bucket && isKey(each.key));
  // The source may be that one object.
  if (!named || named.some(({ key }) => key === path && !key.endsWith("/"))) return undefined;
  const prefix = withSlash(path);
  const wanted = inScope({ ...source, without: [] }, S3_NAMING);
  const keys = named.filter(({ key }) => key.startsWith(prefix)).map(({ key }) => key.slice(prefix.length));
  return [...new Set(keys)].filter(wanted);
}
