export interface ErrorDetails {
  cause?: unknown;
  /** True when trying again cannot help until the input or the configuration changes. */
  permanent?: boolean;
}

/** An error meant for users: the message says what failed, where, and what to do. */
export class QuadmillError extends Error {
  override name = "QuadmillError";
  /** Stable, in snake_case: programs may depend on it. */
  readonly code: string;
  readonly permanent: boolean;

  constructor(code: string, message: string, { cause, permanent = false }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.permanent = permanent;
  }
}

/** Thrown before any work was done, so nothing has changed. The command line exits with 2. */
export class Refusal extends QuadmillError {
  override name = "Refusal";

  constructor(code: string, message: string, { cause }: Pick<ErrorDetails, "cause"> = {}) {
    super(code, message, { cause, permanent: true });
  }
}

/** Thrown by a step for a file that is corrupt, encrypted, invalid or over a limit. It is not retried. */
export class PermanentError extends QuadmillError {
  override name = "PermanentError";

  constructor(code: string, message: string, { cause }: Pick<ErrorDetails, "cause"> = {}) {
    super(code, message, { cause, permanent: true });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of one of our errors, or of Node's or SQLite's. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
