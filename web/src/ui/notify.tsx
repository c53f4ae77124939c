import { Button, VisuallyHidden } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import type { ReactNode } from "react";
import { create } from "zustand";
import classes from "./ui.module.css";

const MOST_LINES = 6;
const closeButtonProps = { "aria-label": "Dismiss" };

const useAnnouncement = create<{ text: string; number: number }>(() => ({ text: "", number: 0 }));

/** Says something to a screen reader alone, since the page shows it already. */
export const announce = (text: string): void => useAnnouncement.setState(({ number }) => ({ text, number: number + 1 }));

export function Announcer(): ReactNode {
  const { text, number } = useAnnouncement();
  return (
    <VisuallyHidden role="status">
      <span key={number}>{text}</span>
    </VisuallyHidden>
  );
}

/** Reports a result for a few seconds. It replaces the last with that id, or with those words. */
export function tell(message: string, id = message): void {
  const notice = { id, message, closeButtonProps, role: "status" };
  notifications.update(notice);
  notifications.show(notice);
}

export interface Offer {
  label: string;
  run: () => unknown;
}

/** Reports what did not go as asked, until it is dismissed, and may offer a remedy. */
export function warn(title: string, lines: string[], offer?: Offer): void {
  const shown = [...new Set(lines)];
  const message = (
    <>
      <ul className={classes.lines}>
        {shown.slice(0, MOST_LINES).map((line) => (
          <li key={line}>{line}</li>
        ))}
        {shown.length > MOST_LINES && <li>And {shown.length - MOST_LINES} more.</li>}
      </ul>
      {offer && (
        <Button
          mt="xs"
          onClick={() => {
            notifications.hide(title);
            attempt(offer.run);
          }}
        >
          {offer.label}
        </Button>
      )}
    </>
  );
  const notice = { id: title, title, message, color: "var(--amber)", autoClose: false as const, closeButtonProps };
  notifications.update(notice);
  notifications.show(notice);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Runs what a user asked for, and reports if it fails. */
export async function attempt(task: () => unknown): Promise<void> {
  try {
    await task();
  } catch (error) {
    const message = messageOf(error);
    notifications.show({ id: message, title: "That did not work", message, color: "var(--red)", autoClose: 12_000, closeButtonProps });
  }
}
