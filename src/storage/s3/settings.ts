import type { S3Config } from "../../config/schema.js";
import { toMs } from "../../config/units.js";
import { Refusal } from "../../errors.js";

export interface Settings {
  /** Undefined for AWS itself, whose host depends on the bucket's region. */
  endpoint: URL | undefined;
  region: string;
  pathStyle: boolean;
  timeoutMs: number;
  maxRetries: number;
}

/** An empty variable counts as unset. */
export const fromEnv = (name: string): string | undefined => process.env[name] || undefined;

function parseEndpoint(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  // The text is not repeated, in case there is a password in it.
  throw new Refusal(
    "bad_endpoint",
    "The S3 endpoint (`s3.endpoint` or AWS_ENDPOINT_URL) must be http://host[:port] or https://host[:port], with no path, user or password.",
  );
}

export function settingsOf(config: S3Config): Settings {
  const endpoint = config.endpoint ?? fromEnv("AWS_ENDPOINT_URL_S3") ?? fromEnv("AWS_ENDPOINT_URL");
  return {
    endpoint: endpoint === undefined ? undefined : parseEndpoint(endpoint),
    region: config.region ?? fromEnv("AWS_REGION") ?? fromEnv("AWS_DEFAULT_REGION") ?? "us-east-1",
    pathStyle: config.path_style ?? endpoint !== undefined,
    timeoutMs: config.timeout === undefined ? 30_000 : toMs(config.timeout),
    maxRetries: config.max_retries ?? 5,
  };
}

export function endpointOf({ endpoint }: Settings, region: string): URL {
  return endpoint ?? new URL(`https://s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`);
}

/** These two stand for AWS as a whole, and not for one region. */
const ALL_OF_AWS = /^s3\.(amazonaws\.com|cn-north-1\.amazonaws\.com\.cn)$/;

/** A bucket's URL. Its name is in the path if it cannot be in the host, as with a dot that no certificate covers. */
export function bucketUrl(settings: Settings, region: string, bucket: string): URL {
  const url = new URL(endpointOf(settings, region));
  const isAws = ALL_OF_AWS.test(url.hostname);
  if (isAws) url.hostname = endpointOf({ ...settings, endpoint: undefined }, region).hostname;
  if ((isAws || !settings.pathStyle) && !(url.protocol === "https:" && bucket.includes("."))) {
    const named = new URL(url);
    named.hostname = `${bucket}.${url.hostname}`;
    if (named.hostname === `${bucket}.${url.hostname}`) return named;
  }
  url.pathname = bucket;
  return url;
}
