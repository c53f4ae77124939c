import { Button, Loader } from "@mantine/core";
import { Component, type ReactNode, Suspense } from "react";
import { Empty } from "../ui/Empty";
import { messageOf } from "../ui/notify";

/** Holds a view that is loaded on demand. If that fails, or the view does, the rest of the page goes on. */
export class View extends Component<{ children: ReactNode }, { failure?: string }> {
  override state: { failure?: string } = {};

  static getDerivedStateFromError(error: unknown): { failure: string } {
    return { failure: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.failure === undefined) {
      return <Suspense fallback={<Loader size="sm" m="auto" role="status" aria-label="Loading" />}>{this.props.children}</Suspense>;
    }
    return (
      <Empty title="This view cannot be shown">
        <p>{this.state.failure}</p>
        <Button variant="default" onClick={() => location.reload()}>
          Reload the page
        </Button>
      </Empty>
    );
  }
}
