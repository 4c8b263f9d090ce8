// YASQE, the editor of YASGUI. It only edits: its own requests, and its completions from the internet, are off.
import Yasqe from "@zazuko/yasqe";
import { termsInUse } from "../graph/browse.js";
import { PREFIXES } from "../graph/vocabulary.js";

export interface Editor {
  text(): string;
  replace(text: string): void;
  remove(): void;
}

export interface EditorOptions {
  text: string;
  onRun: () => void;
  /** `doubt` says where the text stops being SPARQL, if it does. */
  onChange: (text: string, doubt?: string) => void;
}

const COMPLETERS = ["variables", "our-prefixes", "our-property", "our-class"];

Yasqe.forkAutocompleter("prefixes", {
  name: "our-prefixes",
  persistenceId: null,
  get: () => Object.entries(PREFIXES).map(([prefix, base]) => `${prefix}: <${base}>`),
});
for (const role of ["property", "class"] as const) {
  // Asked for on the first Ctrl+Space, as it reads the whole graph.
  let known: string[] | undefined;
  Yasqe.forkAutocompleter(role, {
    name: `our-${role}`,
    async get(_editor, token) {
      known ??= await termsInUse(role).catch(() => undefined);
      return (known ?? []).filter((iri) => iri.startsWith(token?.autocompletionString ?? ""));
    },
  });
}
// Options are merged into the defaults, lists too, so the defaults themselves have to change.
Yasqe.defaults.autocompleters = COMPLETERS;

/** YASQE's own marker needs a mouse, and inline styles, which our Content-Security-Policy forbids. */
function doubtIn(editor: Yasqe): string | undefined {
  const text = editor.getDoc();
  for (let line = 0; line < text.lineCount(); line++) {
    const { state } = editor.getTokenAt({ line, ch: text.getLine(line).length }, true) as {
      state: { OK?: boolean; errorMsg?: string };
    };
    if (state.OK !== false) continue;
    // The daemon declares its own prefixes. YASQE cannot know that, and reads no further.
    const [, prefix = ""] = /^Prefix '(.*)' is not defined/.exec(state.errorMsg ?? "") ?? [];
    if (Object.hasOwn(PREFIXES, prefix)) return undefined;
    return `Line ${line + 1}: ${state.errorMsg ?? "this is not valid SPARQL"}`;
  }
  return undefined;
}

export function mountEditor(parent: HTMLElement, { text, onRun, onChange }: EditorOptions): Editor {
  const editor = new Yasqe(parent, {
    value: text,
    screenReaderLabel: "SPARQL query",
    theme: "quadmill",
    editorHeight: "auto",
    viewportMargin: Infinity,
    resizeable: false,
    foldGutter: false,
    syntaxErrorCheck: false,
    showQueryButton: false,
    queryingDisabled: "The console sends the query.",
    persistenceId: null,
    consumeShareLink: null,
    createShareableLink: null as never,
    // Tab moves on, as it does everywhere else.
    extraKeys: { "Ctrl-Enter": onRun, "Cmd-Enter": onRun, Tab: false, "Shift-Tab": false },
  });
  editor.on("changes", () => onChange(editor.getValue(), doubtIn(editor)));
  return {
    text: () => editor.getValue(),
    replace: (next) => editor.setValue(next),
    remove: () => editor.destroy(),
  };
}
