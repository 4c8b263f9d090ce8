import { z } from "zod";
import { size } from "../../config/unit-schemas.js";
import { toBytes } from "../../config/units.js";
import { PermanentError } from "../../errors.js";
import { defineStep } from "../../pipeline/define/step.js";
import { ARCHIVE_TYPES, MAIL_TYPES, type MemberList, overLimit } from "./value.js";

/** What a container may spend on a member besides its bytes, or on its own padding. */
const MAX_HEADER_BYTES = 10_240;

const count = z.number().int().positive();

// These are no `settings`: they decide which nested containers are opened, so they are part of the step's identity.
const unpackParams = z.strictObject({
  max_depth: count.default(8),
  max_members: count.default(50_000),
  max_unpacked_size: size.default("2GB"),
});

/** It only lists the members. workspace/members.ts takes each through the pipeline. */
export default defineStep<z.infer<typeof unpackParams>, MemberList>({
  type: "unpack",
  version: "1",
  accepts: [...ARCHIVE_TYPES, ...MAIL_TYPES],
  params: unpackParams,
  gives: "members",
  reads: ["name"],

  async run({ file, params, unread }) {
    const { listMembers } = await import("./list.js");
    const { max_depth: depth, max_members, max_unpacked_size } = params;
    const limits = { depth, members: max_members, bytes: toBytes(max_unpacked_size) };
    // Before it is fetched: the data folder may have no room for it.
    if (file.size > limits.bytes + (limits.members + 1) * MAX_HEADER_BYTES) {
      const { code, message } = overLimit("bytes", limits);
      throw new PermanentError(code, message);
    }
    const container = { mediaType: file.mediaType, content: await file.content() };
    const members = await listMembers(container, file.name!, limits, unread);
    if (members.length > 0) return { value: { members, limits } };
  },
});
