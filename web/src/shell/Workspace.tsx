import { Button, VisuallyHidden } from "@mantine/core";
import { type ReactNode, useEffect, useState } from "react";
import { listenToPaste } from "../actions/clipboard";
import { listenToKeys } from "../actions/keyboard";
import { queries } from "../api/client";
import { useLive, watch } from "../api/live";
import { loadScene, useScene, useScenes } from "../api/scene";
import { processorTypesQuery } from "../api/types";
import { Canvas } from "../canvas/Canvas";
import { Drawer } from "../drawer/Drawer";
import { age } from "../format";
import { OutlinePane } from "../outline/OutlinePane";
import { SidePanel } from "../panel/SidePanel";
import { followAddress, navigate, useRoute } from "../route";
import { Empty } from "../ui/Empty";
import { announce, attempt, messageOf } from "../ui/notify";
import { Prompts } from "../ui/prompt";
import { useNow } from "../ui/useNow";
import classes from "./shell.module.css";
import { TopBar } from "./TopBar";

function LostLink({ since }: { since: number }): ReactNode {
  return (
    <div className={classes.lost}>
      <span role="alert">The server does not answer. Trying again.</span> The figures are {age(useNow() - since)} old.
    </div>
  );
}

function announceProblems(): () => void {
  return useLive.subscribe(({ problems }, before) => {
    const [latest] = problems ?? [];
    if (latest && before.problems && problems !== before.problems && !before.problems.some(({ id }) => id === latest.id)) {
      announce(`New problem in ${latest.componentName}: ${latest.message}`);
    }
  });
}

/** Takes what has been deleted, here or elsewhere, out of the selection. */
function pruneSelection(): () => void {
  return useScenes.subscribe(({ served }, { served: before }) => {
    if (!served || !before || served === before || served.id !== before.id) return;
    const { select, params } = useRoute.getState();
    const kept = select.filter((id) => id in served.nodes || id in served.wires || !(id in before.nodes || id in before.wires));
    if (kept.length < select.length) navigate({ select: kept, params: { panel: params.panel } }, "replace");
  });
}

function Desk(): ReactNode {
  const group = useScene(({ id }) => id);
  const name = useScene(({ path }) => path.at(-1)?.name);
  const lostSince = useLive((live) => live.lostSince);
  useEffect(() => watch(group), [group]);
  useEffect(() => {
    queries.prefetchQuery(processorTypesQuery);
    const stops = [listenToKeys(), listenToPaste(), announceProblems(), pruneSelection()];
    return () => {
      for (const stop of stops) stop();
    };
  }, []);
  return (
    <div className={classes.desk} data-stale={lostSince && ""}>
      <title>{`${name} · Millrace`}</title>
      <TopBar />
      <main className={classes.main}>
        <VisuallyHidden component="h1">{name}</VisuallyHidden>
        <OutlinePane />
        <div className={classes.column}>
          {lostSince && <LostLink since={lostSince} />}
          <Canvas />
          <Drawer />
        </div>
        <SidePanel />
      </main>
      <Prompts />
    </div>
  );
}

export function Workspace(): ReactNode {
  const loaded = useScenes(({ scene }) => scene !== undefined);
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    const unfollow = followAddress();
    loadScene().catch((error: unknown) => setFailure(messageOf(error)));
    const unsubscribe = useRoute.subscribe((route, before) => route.group !== before.group && attempt(loadScene));
    return () => {
      unfollow();
      unsubscribe();
    };
  }, []);
  if (loaded) return <Desk />;
  return (
    failure && (
      <Empty title="The flow cannot be shown">
        <p>{failure}</p>
        <Button onClick={() => location.reload()}>Try again</Button>
      </Empty>
    )
  );
}
