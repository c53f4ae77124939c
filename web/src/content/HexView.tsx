import { useElementSize } from "@mantine/hooks";
import type { ReactNode } from "react";
import classes from "./content.module.css";
import { hexRows } from "./hex";
import { Scroller } from "./Scroller";
import { bytesOf, type Page } from "./source";

/** From this width, a row has 16 bytes. */
const WIDE = 580;

export function HexView({ page, label }: { page: Page; label: string }): ReactNode {
  const { ref, width } = useElementSize<HTMLDivElement>();
  return (
    <Scroller ref={ref} label={label}>
      <pre className={classes.hex}>
        {hexRows(bytesOf(page.bytes ?? ""), page.offset ?? 0, width < WIDE ? 8 : 16).map(([offset, values, text]) => (
          <div key={offset}>
            <span>{offset}</span> {values} <span>{text}</span>
          </div>
        ))}
      </pre>
    </Scroller>
  );
}
