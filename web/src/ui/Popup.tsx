import { Menu } from "@mantine/core";
import type { ReactNode } from "react";
import type { Point } from "../layout/geometry";
import { prompt } from "./prompt";

interface Props {
  /** In the window's coordinates. */
  at: Point;
  label: string;
  onClose: () => void;
  children: ReactNode;
}

/** A menu that is open at a point. */
export function Popup({ at, label, onClose, children }: Props): ReactNode {
  return (
    <Menu
      opened
      onClose={onClose}
      position="right-start"
      offset={2}
      closeOnItemClick={false}
      returnFocus={false}
      middlewares={{ flip: true, shift: { padding: 8 } }}
    >
      <Menu.Target>
        <button type="button" tabIndex={-1} aria-label={label} style={{ all: "unset", position: "fixed", left: at.x, top: at.y }} />
      </Menu.Target>
      <Menu.Dropdown mah="calc(100dvh - 16px)" miw={220} maw={340} style={{ overflowY: "auto" }}>
        {children}
      </Menu.Dropdown>
    </Menu>
  );
}

export interface Choice<T> {
  label: string;
  value: T;
  hint?: string;
  /** It cannot be chosen, and its hint says why. */
  blocked?: boolean;
}

/** Asks for one of a few things, in a menu at a point of the window. */
export const choose = <T,>(at: Point, title: string, choices: Choice<T>[]): Promise<T | undefined> =>
  prompt<T>((done) => (
    <Popup at={at} label={title} onClose={() => done()}>
      <Menu.Label>{title}</Menu.Label>
      {choices.map(({ label, value, hint, blocked }) => (
        <Menu.Item key={label} aria-disabled={blocked} onClick={() => blocked || done(value)}>
          {label}
          {hint && <div className="hint">{hint}</div>}
        </Menu.Item>
      ))}
    </Popup>
  ));
