import { Refusal } from "../errors.js";
import type { Thing } from "../workspace/lookup-api.js";

/** A name that means no entity, or several. */
export class EntityRefusal extends Refusal {
  constructor(
    code: "unknown_entity" | "ambiguous_entity",
    message: string,
    /** What the name may mean. */
    readonly candidates: Thing[],
  ) {
    super(code, message);
  }
}
