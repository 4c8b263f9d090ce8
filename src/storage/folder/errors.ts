import { getSystemErrorMap } from "node:util";
import { codeOf, messageOf, QuadmillError, Refusal } from "../../errors.js";

export const isAbsent = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "");

/** For `.catch`: turns "no such file" into undefined. */
export function ifAbsent(error: unknown): undefined {
  if (!isAbsent(error)) throw error;
  return undefined;
}

/** "permission denied", without the call and path that Node adds. */
export function reasonOf(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}

/** Turns a failed system call into an error for users. Any other error is returned as it is. */
export function folderError(error: unknown, doing: string, path: string): unknown {
  if (!(error instanceof Error) || !("syscall" in error)) return error;
  const code = codeOf(error);
  const details = { cause: error };
  // libuv has no name for EDQUOT, which is 122 on Linux.
  if (code === "ENOSPC" || code === "EDQUOT" || (error as NodeJS.ErrnoException).errno === -122) {
    return new QuadmillError(
      "disk_full",
      `${path}: cannot ${doing}: the disk is full. Free some space.`,
      details,
    );
  }
  const ours = code === "EACCES" || code === "EPERM" ? "access_denied" : "storage_failed";
  return new QuadmillError(ours, `${path}: cannot ${doing}: ${reasonOf(error)}.`, details);
}

export function refusalOf(error: unknown, doing: string, path: string): Refusal {
  if (error instanceof Refusal) return error;
  const details = { cause: error };
  if (isAbsent(error)) return new Refusal("folder_not_found", `${path}: no such folder or file.`, details);
  const code = ["EACCES", "EPERM", "EROFS"].includes(codeOf(error) ?? "") ? "access_denied" : "bad_location";
  return new Refusal(code, `${path}: cannot ${doing}: ${reasonOf(error)}.`, details);
}
