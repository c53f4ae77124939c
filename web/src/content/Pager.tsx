import { ActionIcon } from "@mantine/core";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import type { ReactNode } from "react";
import classes from "./content.module.css";

interface Props {
  /** Each is left out at its end. */
  onBack?: (() => void) | false;
  onOn?: (() => void) | false;
  /** What the page holds. */
  children: ReactNode;
}

/** The foot of something that is paged. */
export function Pager({ onBack, onOn, children }: Props): ReactNode {
  const button = (label: string, Shape: typeof IconChevronLeft, go: Props["onOn"]): ReactNode => (
    <ActionIcon size={24} aria-label={label} aria-disabled={!go} opacity={go ? 1 : 0.4} onClick={go || undefined}>
      <Shape size={16} />
    </ActionIcon>
  );
  return (
    <div className={classes.pager}>
      {children}
      {button("Previous page", IconChevronLeft, onBack)}
      {button("Next page", IconChevronRight, onOn)}
    </div>
  );
}
