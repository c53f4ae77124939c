import { Button, Loader } from "@mantine/core";
import type { ReactNode } from "react";
import { Empty } from "../ui/Empty";

/** Stands for a query that has no data: it is loading, or it says why it failed. */
export function Waiting({ query, title }: { query: { error: Error | null; refetch: () => unknown }; title: string }): ReactNode {
  if (!query.error) return <Loader size="sm" m="auto" role="status" aria-label="Loading" />;
  return (
    <Empty title={title}>
      <div role="alert">{query.error.message}</div>
      <Button variant="default" mt="xs" onClick={() => query.refetch()}>
        Try again
      </Button>
    </Empty>
  );
}
