// YASQE, the editor of YASGUI. It only edits: its own requests, checks, and completions from the internet are off.
import Yasqe from "@zazuko/yasqe";
import { capitalised } from "../format.js";
import { findMistake, type Mistake, mistakeText, placeIn } from "../../sparql/mistake.js";
import { PREFIXES } from "../graph/vocabulary.js";
import { begunIn, completions, contextOf, termsInUse } from "./completions.js";

export interface Editor {
  text(): string;
  replace(text: string): void;
  /** Marks the place that the daemon's refusal names, and puts the cursor there. False if it names none. */
  showRefusal(message: string): boolean;
  remove(): void;
}

export interface EditorOptions {
  text: string;
  onRun: () => void;
  onChange: (text: string) => void;
  /** What is wrong with the text, or why nothing completes it. Undefined once that is past. */
  onRemark: (remark?: string) => void;
}

/** Half-typed text is always wrong, so it is checked only in a pause. */
const PAUSE_MS = 600;

Yasqe.forkAutocompleter("prefixes", {
  name: "our-prefixes",
  persistenceId: null,
  get: () => Object.entries(PREFIXES).map(([prefix, base]) => `${prefix}: <${base}>`),
});
// Options are merged into the defaults, lists too, so the defaults themselves have to change.
Yasqe.defaults.autocompleters = ["variables", "our-prefixes"];

export function mountEditor(parent: HTMLElement, { text, onRun, onChange, onRemark }: EditorOptions): Editor {
  const termsOf = termsInUse();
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
    extraKeys: {
      "Ctrl-Enter": onRun,
      "Cmd-Enter": onRun,
      "Ctrl-Space": complete,
      "Cmd-Space": complete,
      Tab: false,
      "Shift-Tab": false,
    },
  });
  const doc = editor.getDoc();

  function complete(): void {
    const begunHere = () => begunIn(doc.getLine(doc.getCursor().line).slice(0, doc.getCursor().ch));
    const before = editor.getValue().slice(0, doc.indexFromPos(doc.getCursor()) - begunHere().length);
    if (/^[?$]/.test(begunHere()) || /\bprefix\s+(?:\S*:\s*)?$/i.test(before.slice(-200)))
      return editor.autocomplete();
    const { role, prefixes } = contextOf(before);
    const terms = termsOf(role);
    // Text that is being completed is unfinished, so a check that is due would only replace this answer.
    const say = (remark: string) => void (clearTimeout(timer), onRemark(remark));
    // CodeMirror asks again after each key.
    const hint = async () => {
      const known = await terms.catch((error: Error) => say(capitalised(error.message)));
      const [to, begun] = [doc.getCursor(), begunHere()];
      const list = completions(known ?? [], begun, prefixes);
      if (known && list.length === 0)
        say(`No ${role} in the graph ${begun ? `has “${begun}” in it` : "yet"}.`);
      const [rest = ""] = /^[\p{L}\p{N}_:-]*/u.exec(doc.getLine(to.line).slice(to.ch)) ?? [];
      return { list, from: { ...to, ch: to.ch - begun.length }, to: { ...to, ch: to.ch + rest.length } };
    };
    editor.showHint({
      hint,
      completeSingle: false,
      closeCharacters: /[\s>"(){};,]/,
      container: editor.rootEl,
    } as never);
  }

  let marker: { clear(): void } | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  function mark(range?: Pick<Mistake, "start" | "end">): void {
    clearTimeout(timer);
    marker?.clear();
    marker =
      range &&
      doc.markText(doc.posFromIndex(range.start), doc.posFromIndex(range.end), { className: "mistake" });
  }
  function check(): Mistake | undefined {
    const now = editor.getValue();
    const mistake = now.trim() ? findMistake(now, Object.keys(PREFIXES)) : undefined;
    mark(mistake);
    onRemark(mistake && capitalised(mistakeText(mistake)));
    return mistake;
  }
  check();
  editor.on("changes", () => {
    mark();
    onRemark();
    timer = setTimeout(check, PAUSE_MS);
    onChange(editor.getValue());
  });

  return {
    text: () => editor.getValue(),
    replace: (next) => editor.setValue(next),
    showRefusal(message) {
      const [mistake, place] = [check(), placeIn(message)];
      if (!place) return false;
      const line = Math.min(place.line - 1, doc.lastLine());
      const cursor = { line, ch: [...doc.getLine(line)].slice(0, place.column - 1).join("").length };
      if (!mistake) mark({ start: doc.indexFromPos(cursor), end: doc.indexFromPos({ line, ch: Infinity }) });
      doc.setCursor(cursor);
      editor.scrollIntoView(cursor, 60);
      return true;
    },
    remove: () => (clearTimeout(timer), editor.destroy()),
  };
}
