import { createContext, use } from "react";
import { setParams, useParam } from "../../route";
import { useFilter } from "../form/filter";
import type { Part } from "../model/parts";

/** The ids of the parts whose fields stand around a field. */
export const Nesting = createContext<string[]>([]);

/** Whether a service's fields show inside those of a part that uses it. A filter looks into every service. */
export function useNested(user: Part, id: string | undefined): { open: boolean; setOpen: (id: string, open: boolean) => void } {
  const opened = useParam("panel.open")?.split(",") ?? [];
  const [around, filtered] = [use(Nesting), useFilter() !== ""];
  return {
    open: id !== undefined && id !== user.id && !around.includes(id) && (filtered || opened.includes(id)),
    setOpen: (id, open) =>
      setParams({ "panel.open": [...opened.filter((other) => other !== id), ...(open ? [id] : [])].join() }, "replace"),
  };
}
