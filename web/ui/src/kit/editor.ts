// The editor behind CodeEditor. It is large, and so is fetched only when it is shown.
import { autocompletion, type Completion, type CompletionContext } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface Problem {
  line?: number;
  column?: number;
  message: string;
}

/** What an editor knows of its language. */
export interface Dialect {
  /** Patterns that start with ^, each with the name of its style. */
  tokens: [RegExp, string][];
  /** What starts a comment. */
  comment: string;
  /** Matches the start of a word that can be completed, and what to offer then. */
  word: RegExp;
  options: Completion[];
}

export interface Editor {
  /** Replaces the text if it is not what was typed, and the errors if they are given. */
  show(text: string, problems?: Problem[]): void;
  close(): void;
}

const language = ({ tokens, comment }: Dialect) =>
  StreamLanguage.define({
    token(stream) {
      const found = tokens.find(([pattern]) => stream.match(pattern));
      if (!found && !stream.eatWhile(/\w/)) stream.next();
      return found?.[1] ?? null;
    },
    languageData: { commentTokens: { line: comment } },
  });

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.variableName, color: "var(--warn)" },
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.keyword, fontWeight: "bold" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", color: "var(--text)", fontSize: "12.5px" },
  "&.cm-focused": { outline: "2px solid var(--accent)", borderRadius: "5px" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { border: "0", borderRadius: "5px 0 0 5px", backgroundColor: "var(--raised)", color: "var(--muted)" },
  ".cm-tooltip": { border: "1px solid var(--line-strong)", backgroundColor: "var(--surface)", color: "var(--text)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  // CodeMirror's own underline is a data: picture, which the Content-Security-Policy refuses.
  ".cm-lintRange.cm-lintRange-error": { backgroundImage: "none", backgroundColor: "var(--bad-tint)", textDecoration: "underline wavy var(--bad)" },
});

const completer = (dialect: Dialect) => (context: CompletionContext) => {
  const word = context.matchBefore(dialect.word);
  if (context.matchBefore(new RegExp(`(^|\\s)${dialect.comment}.*`)) || (!word && !context.explicit)) return null;
  return { from: word?.from ?? context.pos, options: dialect.options };
};

/** Types over a selection. The browser would copy its colour into an inline style, against the Content-Security-Policy. */
const typeOver = EditorView.domEventHandlers({
  beforeinput(event, view) {
    if (event.inputType !== "insertText" || !event.data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(event.data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** Marks the word at a problem's column, or else the variable that it names, or else its line. */
function diagnostic(text: Text, problem: Problem): Diagnostic {
  const line = text.line(Math.min(Math.max(problem.line ?? 1, 1), text.lines));
  const named = line.text.search(new RegExp(`\\?${/\?(\w+)/.exec(problem.message)?.[1] ?? "$^"}\\b`));
  const start = problem.column ? Math.min(problem.column - 1, line.length) : named;
  const length = /^\S*/.exec(line.text.slice(start))?.[0].length ?? 0;
  const range = start < 0 ? { from: line.from, to: line.to } : { from: line.from + start, to: line.from + start + length };
  return { ...range, severity: "error", message: problem.message };
}

/**
 * Opens an editor in a shadow root. There CodeMirror adopts its styles, where in
 * the document it would add a style element, against the Content-Security-Policy.
 * Tab is left unbound, so that it moves the focus on.
 */
export function openEditor(host: HTMLElement, text: string, label: string, dialect: Dialect, onInput: (text: string) => void): Editor {
  const root = host.attachShadow({ mode: "open" });
  // What was typed comes back through show, perhaps after more has been typed.
  let typed: string[] = [];
  const view = new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      [lineNumbers(), history(), bracketMatching(), language(dialect), syntaxHighlighting(colours), theme, typeOver],
      autocompletion({ override: [completer(dialect)], icons: false }),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged && update.transactions.some((t) => !t.isUserEvent("replace"))) {
          typed.push(update.state.doc.toString());
          onInput(update.state.doc.toString());
        }
      }),
    ],
  });
  return {
    show(text, problems) {
      if (text !== view.state.doc.toString()) {
        if (typed.includes(text)) return;
        view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, userEvent: "replace" });
      }
      typed = [];
      if (problems) view.dispatch(setDiagnostics(view.state, problems.map((problem) => diagnostic(view.state.doc, problem))));
    },
    close: () => view.destroy(),
  };
}
