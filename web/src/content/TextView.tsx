import { EditorState } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useRef } from "react";
import { readOnly } from "./code";
import classes from "./content.module.css";
import type { Page } from "./source";

const markedLine = Decoration.line({ class: classes.marked, attributes: { "aria-current": "true" } });

export function TextView({ page, label, marked = 0 }: { page: Page; label: string; marked?: number }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const number = marked - (page.firstLine ?? 1) + 1;
    const has = ({ doc }: EditorState): boolean => number >= 1 && number <= doc.lines;
    const mark = EditorView.decorations.compute([], (state) =>
      Decoration.set(has(state) ? markedLine.range(state.doc.line(number).from) : []),
    );
    const state = EditorState.create(readOnly(page, label, mark));
    const scrollTo = has(state) ? EditorView.scrollIntoView(state.doc.line(number).from, { y: "center" }) : undefined;
    const view = new EditorView({ state, scrollTo, parent: parent.current as HTMLElement });
    return () => view.destroy();
  }, [page, label, marked]);
  return <div ref={parent} className={classes.code} />;
}
