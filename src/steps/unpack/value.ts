import { TYPES } from "../media-type/names.js";

export const ARCHIVE_TYPES: readonly string[] = [TYPES.zip, TYPES.tar, TYPES.gz];
export const MAIL_TYPES: readonly string[] = [TYPES.eml, TYPES.mbox, TYPES.msg];

export interface ListedMember {
  /** Empty for the content of a gzip file, which is named after that file. */
  name: string;
  /** Its place among the container's entries, from 1. */
  position: number;
  sha256: string;
  size: number;
  mediaType: string;
  /** An attachment whose text is part of its e-mail's. */
  hasText?: true;
}

/** For one object, with all that is nested in it. */
export interface Limits {
  depth: number;
  members: number;
  bytes: number;
}

/** The value of the unpack step. */
export interface MemberList {
  members: ListedMember[];
  limits: Limits;
}

const PARAMS = { depth: "max_depth", members: "max_members", bytes: "max_unpacked_size" };

export function overLimit(limit: keyof Limits, limits: Limits): { code: string; message: string } {
  const excess = {
    depth: `it lies more than ${limits.depth} containers deep`,
    members: `it would bring the members to more than ${limits.members}`,
    bytes: `it would unpack to more than ${limits.bytes} bytes`,
  };
  return {
    code: "over_limit",
    message: `${excess[limit]}. Raise the unpack step's ${PARAMS[limit]} to read it.`,
  };
}
