import { useState } from "react";
import { setParams, useParam } from "../route";
import type { Choice } from "./source";

const numbers = ["page", "line", "entry"];

export const choiceText = (choice: Choice): string =>
  new URLSearchParams(Object.entries(choice).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]))).toString();

export const parseChoice = (text: string): Choice =>
  Object.fromEntries([...new URLSearchParams(text)].map(([name, value]) => [name, numbers.includes(name) ? Number(value) || 0 : value]));

/** Keeps a choice in a parameter of the URL, or without one in the component. */
export function useChoice(param = ""): [Choice, (choice: Choice) => void] {
  const [own, setOwn] = useState("");
  const inUrl = useParam(param) ?? "";
  return [
    parseChoice(param ? inUrl : own),
    (choice) => (param ? setParams({ [param]: choiceText(choice) }, "replace") : setOwn(choiceText(choice))),
  ];
}
