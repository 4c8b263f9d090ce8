// Whether a run that is given keys may look at those alone.
import { isDeepStrictEqual } from "node:util";
import type { Ledger } from "../../ledger/ledger.js";
import type { Profile, StoredSource } from "../../ledger/tables/sources.js";
import { connectorOf } from "../../storage/open.js";
import { inScope } from "../../storage/scope.js";
import type { Reader, Scope } from "../../storage/storage.js";
import type { IngestOptions } from "../../workspace/api.js";

interface Asked {
  options: IngestOptions;
  rebuild: boolean;
  input: Reader;
  scope: Scope;
  stored?: StoredSource;
}

const filtersOf = ({ recursive, include, exclude }: Pick<Scope, "recursive" | "include" | "exclude">) => [
  recursive,
  include,
  exclude,
];

/** Those of the keys that are in scope. Undefined if the run has to list, because it has work beyond any keys. */
export function hintsOf(
  ledger: Ledger,
  { options, rebuild, input, scope, stored }: Asked,
  profile: Omit<Profile, "id">,
): string[] | undefined {
  const { keys, retry_failed, rerun } = options;
  if (!keys || !input.lookUp || scope.only !== undefined || rebuild || retry_failed || rerun?.length)
    return undefined;
  if (stored) {
    const current = ledger.sources.findProfile(profile);
    const isAsBefore =
      stored.root === input.root &&
      stored.only === null &&
      isDeepStrictEqual(filtersOf(stored.settings), filtersOf(scope)) &&
      ledger.sources.profiles(stored.id).every(({ id }) => id === current?.id);
    // A run that ends well drops what an unfinished one had computed, so it must first have used all of that.
    if (stored.rebuilding || !isAsBefore || ledger.runs.isUnfinished(stored.id)) return undefined;
  }
  return [...new Set(keys)].filter(inScope(scope, connectorOf(input.root)));
}
