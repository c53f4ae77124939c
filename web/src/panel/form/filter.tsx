import { CloseButton, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { createContext, type ReactNode, use } from "react";
import { setParams, useParam } from "../../route";

/** The titles above a field, which the filter finds it by too. */
export const Headings = createContext("");

export const useFilter = (): string => (useParam("panel.filter") ?? "").trim().toLowerCase();

export const setFilter = (text: string): void => setParams({ "panel.filter": text || undefined }, "replace");

/** Tests whether a label has every word of the filter. */
export function useMatcher(): (label: string) => boolean {
  const [words, headings] = [useFilter().split(/\s+/), use(Headings)];
  return (label) => words.every((word) => `${headings} ${label}`.toLowerCase().includes(word));
}

/** Focuses the control of the first field that a selector finds in the panel. */
export function focusField(selector: string): void {
  const field = document.querySelector<HTMLElement>(`#panel ${selector}`);
  field?.scrollIntoView({ block: "nearest" });
  (
    field?.querySelector<HTMLElement>('input, textarea, [contenteditable="true"], [data-stand-in]') ?? field?.querySelector("button, a")
  )?.focus();
}

/** Goes to the first field that the filter leaves, once the panel has loaded. It gives up if the user does more first. */
function focusMatch(filter: HTMLInputElement, text = filter.value): void {
  if (document.activeElement !== filter || filter.value !== text) return;
  if (document.querySelector('#panel [role="status"][aria-label="Loading"]')) requestAnimationFrame(() => focusMatch(filter, text));
  else focusField("[data-match]");
}

/** Enter goes to the first field that it leaves. */
export function Filter({ label }: { label: string }): ReactNode {
  const text = useParam("panel.filter") ?? "";
  return (
    <TextInput
      data-autofocus
      role="searchbox"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={14} aria-hidden />}
      rightSection={text && <CloseButton size={24} tabIndex={-1} aria-label="Clear the filter" onClick={() => setFilter("")} />}
      value={text}
      onChange={(event) => setFilter(event.target.value)}
      onKeyDown={(event) => {
        if (event.key === "Enter" && !event.ctrlKey && !event.metaKey) focusMatch(event.currentTarget);
        else if (event.key === "Escape" && text) setFilter("");
        else return;
        event.preventDefault();
      }}
    />
  );
}
