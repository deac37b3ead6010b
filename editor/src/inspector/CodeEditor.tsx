import {defaultKeymap, history, historyKeymap} from "@codemirror/commands";
import {bracketMatching, HighlightStyle, indentOnInput, StreamLanguage, syntaxHighlighting} from "@codemirror/language";
import {clike} from "@codemirror/legacy-modes/mode/clike";
import {type Diagnostic as Underline, setDiagnostics} from "@codemirror/lint";
import {Annotation, type EditorState, Transaction} from "@codemirror/state";
import {EditorView, keymap, lineNumbers} from "@codemirror/view";
import {tags} from "@lezer/highlight";
import {useEffect, useLayoutEffect, useRef} from "react";
import {keywords, typeNames} from "../graph/kernel";
import type {Diagnostic} from "../server/types";

const setOf = (words: string[]) => Object.fromEntries(words.map((word) => [word, true]));

const opencl = clike({
  name: "opencl",
  keywords: setOf(keywords),
  types: setOf(typeNames),
  blockKeywords: setOf(["case", "do", "else", "for", "if", "switch", "while", "struct"]),
});

const colors = HighlightStyle.define([
  {tag: tags.keyword, color: "var(--code-keyword)"},
  {tag: tags.typeName, color: "var(--code-type)"},
  {tag: [tags.number, tags.string], color: "var(--code-number)"},
  {tag: tags.comment, color: "var(--muted)"},
]);

const extensions = [
  lineNumbers(),
  history(),
  bracketMatching(),
  indentOnInput(),
  EditorView.lineWrapping,
  StreamLanguage.define(opencl),
  syntaxHighlighting(colors),
  keymap.of([...defaultKeymap, ...historyKeymap]),
];

const fromOutside = Annotation.define<boolean>();

/** Under the word at the error's place, or else one character, which at the end of a line is the last. */
function underline(state: EditorState, {message, line = 1, column = 1}: Diagnostic): Underline {
  const {from: start, to: end, text} = state.doc.line(Math.max(1, Math.min(line, state.doc.lines)));
  const from = Math.max(start, Math.min(start + [...text].slice(0, column - 1).join("").length, end - 1));
  const length = /^(\w+|.)/u.exec(state.sliceDoc(from, end))?.[0].length ?? 1;
  return {from, to: Math.min(from + length, end), severity: "error", message: message.replace(/^.*?column \d+: /, "")};
}

interface Props {
  label: string;
  text: string;
  diagnostics: Diagnostic[];
  onChange: (text: string) => void;
}

export function CodeEditor({label, text, diagnostics, onChange}: Props) {
  const box = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const report = useRef(onChange);
  useLayoutEffect(() => {
    report.current = onChange;
  });

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({docChanged, transactions, state}) => {
      if (docChanged && !transactions.some((each) => each.annotation(fromOutside)))
        report.current(state.doc.toString());
    });
    const named = EditorView.contentAttributes.of({"aria-label": label});
    const made = new EditorView({parent: box.current ?? undefined, extensions: [extensions, listener, named]});
    view.current = made;
    return () => made.destroy();
  }, [label]);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === text) return;
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    view.current?.dispatch({changes: {from: 0, to: doc.length, insert: text}, annotations});
  }, [label, text]);

  useEffect(() => {
    const state = view.current?.state;
    if (!state) return;
    const underlines = diagnostics.map((each) => underline(state, each));
    view.current?.dispatch(setDiagnostics(state, underlines));
  }, [diagnostics]);

  return <div ref={box} className="code" />;
}
