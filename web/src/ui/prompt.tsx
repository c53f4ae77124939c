import { Fragment, type ReactNode } from "react";
import { create } from "zustand";

const usePrompt = create<{ view?: ReactNode; cancel?: () => void; number: number }>(() => ({ number: 0 }));

/** Shows one question at a time, and waits for its answer, which is undefined if it is dismissed. Focus then returns to where it was. */
export function prompt<T>(render: (done: (answer?: T) => void) => ReactNode): Promise<T | undefined> {
  usePrompt.getState().cancel?.();
  const focused = document.activeElement;
  return new Promise((resolve) => {
    const number = usePrompt.getState().number + 1;
    const done = (answer?: T): void => {
      const open = usePrompt.getState();
      if (open.number !== number || !open.view) return;
      usePrompt.setState({ view: undefined, cancel: undefined });
      if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
      resolve(answer);
    };
    usePrompt.setState({ view: render(done), cancel: () => done(), number });
  });
}

export const isPrompting = (): boolean => usePrompt.getState().view !== undefined;

export function Prompts(): ReactNode {
  const { view, number } = usePrompt();
  return <Fragment key={number}>{view}</Fragment>;
}
