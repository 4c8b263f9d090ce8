import type { GraphView } from "../ledger/graph/graph-view.js";
import { openView } from "../ledger/graph/open-view.js";

/** Reads the ledger as it is at one moment. `use` must not await: a reader that has to wait takes a `Snapshot`. */
export function frozen<T>(view: GraphView, use: () => T): T {
  const thaw = view.freeze();
  try {
    return use();
  } finally {
    thaw();
  }
}

/** Like `frozen`, on a new view. None is reused, since the ledger may be created or replaced between two calls. */
export function withView<T>(dataDir: string, use: (view: GraphView) => T): T {
  const view = openView(dataDir);
  try {
    return frozen(view, () => use(view));
  } finally {
    view.close();
  }
}
