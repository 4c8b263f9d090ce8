import type { GraphView } from "../ledger/graph-view.js";
import { openView } from "../ledger/open-view.js";

/** One moment's state of the ledger. It is opened for each use, as it may have been made or replaced since. */
export function frozenView(dataDir: string): { view: GraphView; release: () => void } {
  const view = openView(dataDir);
  try {
    const thaw = view.freeze();
    const release = () => {
      try {
        thaw();
      } finally {
        view.close();
      }
    };
    return { view, release };
  } catch (error) {
    view.close();
    throw error;
  }
}

export async function withView<T>(dataDir: string, use: (view: GraphView) => T | Promise<T>): Promise<T> {
  const { view, release } = frozenView(dataDir);
  try {
    return await use(view);
  } finally {
    release();
  }
}
