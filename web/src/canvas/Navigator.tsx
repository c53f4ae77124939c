import { ActionIcon, Button, Tooltip } from "@mantine/core";
import { IconChevronRight, IconMaximize, IconMinus, IconPlus } from "@tabler/icons-react";
import { useViewportStore } from "@xyflow/react";
import { Fragment, type ReactNode } from "react";
import { perform } from "../actions/action";
import { zoomActions } from "../actions/view";
import { useScene } from "../api/scene";
import { href, next, useRoute } from "../route";
import classes from "./canvas.module.css";
import { Minimap } from "./Minimap";

export function Breadcrumb(): ReactNode {
  const path = useScene((scene) => scene.path);
  const route = useRoute();
  return (
    <nav className={classes.breadcrumb} aria-label="Process groups">
      {path.map(({ id, name }, i) => (
        <Fragment key={id}>
          {i > 0 && <IconChevronRight size={14} aria-hidden />}
          <a href={location.pathname + href(next(route, { group: id }))} aria-current={i === path.length - 1 ? "page" : undefined}>
            {name}
          </a>
        </Fragment>
      ))}
    </nav>
  );
}

function Percent(): ReactNode {
  const percent = useViewportStore(({ transform }) => Math.max(1, Math.round(transform[2] * 100)));
  return (
    <Button
      variant="subtle"
      color="gray"
      c="var(--dim)"
      fw={500}
      fz={12}
      size="compact-xs"
      h={26}
      onClick={() => perform(zoomActions.actual)}
      aria-label={`${percent}%, go to actual size`}
    >
      {percent}%
    </Button>
  );
}

export function Navigator(): ReactNode {
  const isEmpty = useScene(({ nodes }) => Object.keys(nodes).length === 0);
  const button = (which: keyof typeof zoomActions, icon: ReactNode): ReactNode => (
    <Tooltip label={`${zoomActions[which].label} (${zoomActions[which].keys})`}>
      <ActionIcon size={26} aria-label={zoomActions[which].label} onClick={() => perform(zoomActions[which])}>
        {icon}
      </ActionIcon>
    </Tooltip>
  );
  return (
    <div className={classes.navigator}>
      {!isEmpty && <Minimap />}
      <div>
        {button("out", <IconMinus size={16} />)}
        <Percent />
        {button("in", <IconPlus size={16} />)}
        {button("fit", <IconMaximize size={16} />)}
      </div>
    </div>
  );
}
