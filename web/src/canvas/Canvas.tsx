import { ReactFlow, SelectionMode, type Viewport, ViewportPortal } from "@xyflow/react";
import { type ReactNode, useEffect, useLayoutEffect, useState } from "react";
import { useScene } from "../api/scene";
import { useRoute } from "../route";
import classes from "./canvas.module.css";
import { Card } from "./cards/Card";
import { Breadcrumb, Navigator } from "./Navigator";
import { guardDoubleClicks, pointerHandlers } from "./pointer";
import { nodeHandlers, useNodes } from "./useNodes";
import { attach, canvasElement, keepInView, MAX_ZOOM, MIN_ZOOM, noteViewport, openingViewport, remember, useIsNear } from "./viewport";
import { Welcome } from "./Welcome";
import { Wires } from "./Wires";

const nodeTypes = { card: Card };
const multiSelectionKeys = ["Shift", "Control", "Meta"];
const proOptions = { hideAttribution: true };
/** A double click has ended by then, so the card does not move from under its second press. */
const SETTLE_MS = 300;

/** It is there without its dots too. The browser unites the areas that take the wheel, which is quick only if the first holds the rest. */
function Backdrop(): ReactNode {
  return (
    <ViewportPortal>
      <div className={classes.backdrop} data-dotted={useIsNear() || undefined} />
    </ViewportPortal>
  );
}

/** While it moves, the flow is one picture that the browser slides and stretches. At rest it is drawn sharp. */
const setMoving = (moving: boolean): void => void canvasElement()?.toggleAttribute("data-moving", moving);

const layers = (
  <>
    <Backdrop />
    <Wires />
    <Navigator />
  </>
);

function Surface({ group }: { group: string }): ReactNode {
  const nodes = useNodes();
  const [opening, setOpening] = useState<Viewport>();
  useLayoutEffect(() => {
    const viewport = openingViewport(); // it takes the canvas's size, which is known only now
    noteViewport(viewport);
    setOpening(viewport);
  }, []);
  return (
    opening && (
      <ReactFlow
        {...nodeHandlers}
        nodes={nodes}
        nodeTypes={nodeTypes}
        defaultViewport={opening}
        minZoom={MIN_ZOOM}
        maxZoom={MAX_ZOOM}
        onInit={(instance) => {
          attach(instance);
          keepInView(useRoute.getState().select);
        }}
        onViewportChange={noteViewport}
        onMove={(event) => event && setMoving(true)}
        onMoveEnd={(_, viewport) => {
          setMoving(false);
          remember(group, viewport);
        }}
        selectionMode={SelectionMode.Full}
        multiSelectionKeyCode={multiSelectionKeys}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        nodeDragThreshold={4}
        selectNodesOnDrag={false}
        elevateNodesOnSelect={false}
        nodesFocusable={false}
        nodesConnectable={false}
        zoomOnDoubleClick={false}
        disableKeyboardA11y
        proOptions={proOptions}
        aria-label="Components"
      >
        {layers}
      </ReactFlow>
    )
  );
}

function keepSelectionInView(): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const observer = new ResizeObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(() => keepInView(useRoute.getState().select), SETTLE_MS);
  });
  observer.observe(canvasElement());
  return () => {
    clearTimeout(timer);
    observer.disconnect();
  };
}

export function Canvas(): ReactNode {
  const group = useScene(({ id }) => id);
  const isEmpty = useScene(({ nodes }) => Object.keys(nodes).length === 0);
  useEffect(guardDoubleClicks, []);
  useEffect(keepSelectionInView, []);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: its keys act while it has the focus
    <section id="canvas" aria-label="Canvas" tabIndex={0} className={classes.canvas} {...pointerHandlers}>
      <div className={classes.surface}>
        <Surface key={group} group={group} />
      </div>
      {isEmpty && <Welcome />}
      <Breadcrumb />
    </section>
  );
}
