import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { count } from "../../format";

/** The start of a list, and a button for more of it if there is. */
export function usePaged<T>(items: T[], size = 50): [T[], ReactNode] {
  const [most, setMost] = useState(size);
  const more = items.length > most && (
    <Button variant="subtle" size="compact-xs" h={24} c="var(--accent)" onClick={() => setMost(most + Math.max(size, 50))}>
      Show more ({count(items.length - most)} left)
    </Button>
  );
  return [items.slice(0, most), more];
}
