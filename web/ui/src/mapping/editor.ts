// The template editor. It is large, and so is fetched only when it is shown.
import { autocompletion, type Completion, type CompletionContext } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Problem } from "./trial";

export interface Vocabulary {
  variables: string[];
  prefixes: Record<string, string>;
  terms: string[];
}

export interface Editor {
  /** Replaces the text if it is not what was typed, and the errors if they are given. */
  show(text: string, problems?: Problem[]): void;
  close(): void;
}

const meanings: Record<string, string> = {
  observation: "the reading",
  value: "its value",
  result: "a node for its value",
  time: "the device's time, else that of receipt",
  received: "the time of receipt",
  quality: "Good, Uncertain, Bad or Stale",
  status: "the protocol's status code",
  sensor: "the tag",
  feature: "the tag's asset",
  property: "what is measured",
  unit: "the unit",
  symbol: "the unit, as text",
  asset: "each level of the asset's path",
  parent: "the level above ?asset",
};

const tokens: [RegExp, string][] = [
  [/^#.*/, "comment"],
  [/^<[^\s<>]*>/, "string"],
  [/^("([^"\\]|\\.)*"?|'([^'\\]|\\.)*'?)/, "string"],
  [/^[?$]\w+/, "variableName"],
  [/^[\w-]*:[\w-]*/, "propertyName"],
  [/^(CONSTRUCT|PREFIX|BASE|a)\b/i, "keyword"],
];

const language = StreamLanguage.define({
  token(stream) {
    const found = tokens.find(([pattern]) => stream.match(pattern));
    if (!found && !stream.eatWhile(/\w/)) stream.next();
    return found?.[1] ?? null;
  },
  languageData: { commentTokens: { line: "#" } },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.variableName, color: "var(--warn)" },
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.keyword, fontWeight: "bold" },
]);

const theme = EditorView.theme({
  "&": { height: "300px", color: "var(--text)", fontSize: "12.5px" },
  "&.cm-focused": { outline: "2px solid var(--accent)", borderRadius: "5px" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { border: "0", borderRadius: "5px 0 0 5px", backgroundColor: "var(--raised)", color: "var(--muted)" },
  ".cm-tooltip": { border: "1px solid var(--line-strong)", backgroundColor: "var(--surface)", color: "var(--text)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  // CodeMirror's own underline is a data: picture, which the Content-Security-Policy refuses.
  ".cm-lintRange.cm-lintRange-error": { backgroundImage: "none", backgroundColor: "var(--bad-tint)", textDecoration: "underline wavy var(--bad)" },
});

function completer({ variables, prefixes, terms }: Vocabulary) {
  const options: Completion[] = [
    ...variables.map((name) => ({ label: `?${name}`, detail: meanings[name], boost: meanings[name] ? 1 : 0 })),
    ...Object.entries(prefixes).map(([name, iri]) => ({ label: `${name}:`, detail: iri })),
    ...terms.map((label) => ({ label })),
  ];
  return (context: CompletionContext) => {
    const word = context.matchBefore(/\?\w*|[\w-]+:[\w-]*|\w{2,}/);
    if (context.matchBefore(/(^|\s)#.*/) || (!word && !context.explicit)) return null;
    return { from: word?.from ?? context.pos, options };
  };
}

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
export function openEditor(host: HTMLElement, text: string, vocabulary: Vocabulary, onInput: (text: string) => void): Editor {
  const root = host.attachShadow({ mode: "open" });
  // What was typed comes back through show, perhaps after more has been typed.
  let typed: string[] = [];
  const view = new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      [lineNumbers(), history(), bracketMatching(), language, syntaxHighlighting(colours), theme],
      autocompletion({ override: [completer(vocabulary)], icons: false }),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ "aria-label": "Template text", tabindex: "0" }),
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
