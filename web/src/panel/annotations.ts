import type { ComponentType } from "react";

export interface AnnotationEditorProps {
  componentId: string;
  /** The draft's annotation data. */
  value: string;
  onChange: (value: string) => void;
}

/** The editors of annotation data, by class, each best loaded with `lazy`. Without one, a component that has such data shows it as text. */
export const annotationEditors: Record<string, { title: string; editor: ComponentType<AnnotationEditorProps> }> = {};
