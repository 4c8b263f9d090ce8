import type { GraphView } from "../ledger/graph/graph-view.js";
import { openView } from "../ledger/graph/open-view.js";

/** Reads one moment's state. `use` must not await: a reader that has to wait takes a `Snapshot`. */
export function frozen<T>(view: GraphView, use: () => T): T {
  const thaw = view.freeze();
  try {
    return use();
  } finally {
    thaw();
  }
}

/** The same with a view of its own. It is opened for each use, as the ledger may have been made or replaced since. */
export function withView<T>(dataDir: string, use: (view: GraphView) => T): T {
  const view = openView(dataDir);
  try {
    return frozen(view, () => use(view));
  } finally {
    view.close();
  }
}
