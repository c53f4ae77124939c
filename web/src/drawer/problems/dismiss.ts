import { flushSync } from "react-dom";
import { useLive } from "../../api/live";
import type { Problem } from "../../api/model";
import { plural } from "../../format";
import { setParams } from "../../route";
import { announce } from "../../ui/notify";

/** Takes problems out of view before the server forgets them, so that nothing asks about one that is gone. They return if the request fails. */
export async function dismiss(problems: Problem[], request: () => Promise<unknown>): Promise<void> {
  const ids = new Set(problems.map(({ id }) => id));
  const others = (): Problem[] => useLive.getState().problems?.filter(({ id }) => !ids.has(id)) ?? [];
  flushSync(() => {
    useLive.setState({ problems: others() });
    setParams({ "drawer.problem": undefined, "drawer.file": undefined, "drawer.content": undefined }, "replace");
  });
  try {
    await request();
    announce(`Dismissed ${plural(problems.length, "problem")}`);
  } catch (error) {
    useLive.setState({ problems: [...problems, ...others()].sort((a, b) => b.last.localeCompare(a.last)) });
    throw error;
  }
}
