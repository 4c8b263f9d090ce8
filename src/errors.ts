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

/** For work that comes before anything has changed: whatever goes wrong in it is a Refusal. */
export async function refusing<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof QuadmillError) || error instanceof Refusal) throw error;
    throw new Refusal(error.code, error.message, { cause: error });
  }
}
