import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import type { Member } from "../ledger/tables/members.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import type { Content } from "../workspace/content.js";
import { Extraction } from "../workspace/extraction.js";
import type { Workspace } from "../workspace/workspace.js";

/** A member's bytes for a download, taken out of each container on the way from its object's file. */
export class MemberContent implements Pick<Content, "opener" | "detach" | "dispose"> {
  readonly #extractions: Extraction[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly object: StoredObject,
    private readonly member: Member,
    private readonly whole: Content,
    private readonly signal: AbortSignal,
  ) {}

  async opener(): Promise<() => Readable> {
    let { mediaType } = this.object;
    let bytes = await this.whole.get();
    for (const member of this.#way()) {
      const content = Promise.resolve(bytes);
      const extraction = new Extraction(
        { mediaType, content: () => content },
        this.workspace.spool,
        this.signal,
      );
      this.#extractions.push(extraction);
      await extraction.turnTo([member]);
      [bytes, mediaType] = [await extraction.get(member), member.mediaType];
    }
    return () => ("path" in bytes ? createReadStream(bytes.path) : Readable.from([bytes]));
  }

  detach(): void {
    for (const each of [this.whole, ...this.#extractions]) each.detach();
  }

  async dispose(): Promise<void> {
    for (const each of [this.whole, ...this.#extractions].reverse()) await each.dispose();
  }

  /** The containers between the object's file and the member, outermost first, and then the member. */
  #way(): Member[] {
    const all = this.workspace.ledger.members.ofObject(this.object.id);
    const around = (inner: Member) =>
      all.find(({ sha256, suffix }) => sha256 === inner.container && inner.suffix.startsWith(`${suffix}!/`));
    const way = [this.member];
    for (let outer; (outer = around(way[0]!));) way.unshift(outer);
    return way;
  }
}
