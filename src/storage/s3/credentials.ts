import type { S3Config } from "../../config/schema.js";
import { codeOf, messageOf, QuadmillError } from "../../errors.js";
import { fetchByProxy, proxyAdvice } from "../../proxy.js";
import { unlessAborted } from "../retry.js";
import { fromEnv, type Settings } from "./settings.js";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

export type CredentialSource = (signal: AbortSignal) => Credentials | Promise<Credentials>;

/** The SDK renews credentials in the last five minutes of their life, and only when it is asked. */
const ASK_AGAIN_MS = 1000;

function fixed(
  [accessKeyId, secretAccessKey, sessionToken]: (string | undefined)[],
  names: string,
): CredentialSource | undefined {
  if (!accessKeyId && !secretAccessKey) return undefined;
  if (!accessKeyId || !secretAccessKey) {
    throw new QuadmillError("no_credentials", `Only one of ${names} is set. Set both.`);
  }
  const credentials = { accessKeyId, secretAccessKey, sessionToken };
  return () => credentials;
}

interface SdkRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

/**
 * Sends the SDK's requests to STS and SSO, each through the proxy for its host. The SDK asks a container's or an
 * instance's metadata service in another way, and never through a proxy.
 */
async function send(request: SdkRequest, timeoutMs: number) {
  const { method, protocol, hostname, port, path, query, headers, body } = request;
  const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
  url.search = new URLSearchParams(query).toString();
  const advice = proxyAdvice(url);
  try {
    const answer = await fetchByProxy(url, { method, headers, body, signal: AbortSignal.timeout(timeoutMs) });
    const bytes = new Uint8Array(await answer.arrayBuffer());
    if (advice && !answer.ok && !answer.headers.has("x-amzn-requestid"))
      throw new Error(`the answer was ${answer.status}`);
    return {
      response: { statusCode: answer.status, headers: Object.fromEntries(answer.headers), body: bytes },
    };
  } catch (error) {
    // The SDK tells by the code whether to try again.
    const cause = (error as Error).cause ?? error;
    const message = `${url.origin} is unreachable: ${messageOf(cause) || codeOf(cause)}.${advice}`;
    throw Object.assign(new Error(message, { cause }), { code: codeOf(cause) });
  }
}

function providerChain(profile: string | undefined, { region, timeoutMs }: Settings): CredentialSource {
  const loading = import("@aws-sdk/credential-provider-node").then(({ defaultProvider }) =>
    defaultProvider({
      profile,
      ignoreCache: true,
      // Otherwise it prints eight lines when a profile is chosen over keys in the environment.
      logger: { debug() {}, info() {}, warn() {}, error() {} },
      clientConfig: {
        region,
        // It gives up just before `ask` does, so that the message names the host that was silent.
        requestHandler: { handle: (request: SdkRequest) => send(request, Math.ceil(timeoutMs * 0.9)) },
      },
    }),
  );
  let latest: Promise<Credentials> | undefined;
  let askedAtMs = 0;

  const ask = async () => {
    try {
      return await unlessAborted((await loading)(), AbortSignal.timeout(timeoutMs));
    } catch (cause) {
      const named = profile ?? fromEnv("AWS_PROFILE");
      const why = messageOf(cause).split("\n", 1).join("").replace(/\.$/, "");
      throw new QuadmillError(
        "no_credentials",
        `No S3 credentials${named ? ` for the profile "${named}"` : ""}: ${why}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use a profile or a role.`,
        { cause },
      );
    }
  };
  return (signal) => {
    if (!latest || Math.abs(Date.now() - askedAtMs) >= ASK_AGAIN_MS)
      [latest, askedAtMs] = [ask(), Date.now()];
    return unlessAborted(latest, signal);
  };
}

/** The configuration, then the environment, then the AWS SDK's chain, which is loaded only if it comes to that. */
export function credentialsOf(config: S3Config, settings: Settings): CredentialSource {
  const configured = fixed(
    [config.access_key_id, config.secret_access_key, config.session_token],
    "`s3.access_key_id` and `s3.secret_access_key`",
  );
  if (configured) return configured;
  if (config.profile !== undefined) return providerChain(config.profile, settings);
  const variables = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
  return (
    fixed(variables.map(fromEnv), variables.slice(0, 2).join(" and ")) ?? providerChain(undefined, settings)
  );
}
