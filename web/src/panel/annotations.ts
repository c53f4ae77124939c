import { type ComponentType, lazy } from "react";
import type { Reason } from "./model/parts";

export interface AnnotationEditorProps {
  componentId: string;
  /** The draft's annotation data. */
  value: string;
  /** What is wrong with it, which the editor shows. */
  reasons: Reason[];
  onChange: (value: string) => void;
}

/** The editors of annotation data, by class, each best loaded with `lazy`. Without one, a component that has such data shows it as text. */
export const annotationEditors: Record<string, { title: string; editor: ComponentType<AnnotationEditorProps> }> = {
  "org.apache.nifi.processors.attributes.UpdateAttribute": { title: "Rules", editor: lazy(() => import("./rules/RulesEditor")) },
};
