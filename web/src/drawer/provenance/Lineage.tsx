import { ActionIcon, Slider } from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo } from "react";
import { answer, api } from "../../api/client";
import { light } from "../../canvas/gestures";
import { keepInView } from "../../canvas/viewport";
import { Waiting } from "../../content/Waiting";
import { count, plural } from "../../format";
import { setParams, useParam } from "../../route";
import { Back, Link, Note, Tool } from "../parts/controls";
import { useFollow } from "../parts/follow";
import { showLineage } from "../parts/go";
import { Lacking } from "../parts/Lacking";
import { List } from "../parts/List";
import parts from "../parts/parts.module.css";
import { moment, timeOfDay } from "../parts/time";
import { exportCustody, Verification } from "./custody";
import { type Event, eventName, outcomeOf, ownerOf, partsOf, placeOf } from "./event";
import classes from "./provenance.module.css";
import { StepView } from "./StepView";
import { SavedTest, saveTest } from "./savedTest";
import { type Step, stepsOf } from "./tree";

/** The server's limit on the events of a lineage. */
const MOST_EVENTS = 10_000;
const MOST_INDENTS = 8;

export function Lineage({ uuid }: { uuid: string }): ReactNode {
  const limit = useParam("drawer.whole") ? MOST_EVENTS : undefined;
  const query = useQuery({
    queryKey: ["lineage", uuid, limit],
    queryFn: ({ signal }) => answer(api.GET("/millrace/lineage/{uuid}", { params: { path: { uuid }, query: { limit } }, signal })),
  });
  useFollow("", query);
  if (query.data)
    return (
      <Story
        uuid={uuid}
        events={query.data.events}
        lacking={query.data.lackingNodes}
        beginsLate={query.data.unknownOrigins !== undefined}
        cut={query.data.cut && (limit ? "for good" : "for now")}
      />
    );
  return (
    <div className={parts.column}>
      <div className={parts.bar}>
        <Back label="Back to the search" onClick={() => showLineage()} />
      </div>
      <Waiting query={query} title="The lineage cannot be shown" />
    </div>
  );
}

interface StoryProps {
  uuid: string;
  events: Event[];
  cut: false | "for now" | "for good";
  lacking?: string[];
  beginsLate: boolean;
}

function Story({ uuid, events, cut, lacking, beginsLate }: StoryProps): ReactNode {
  const [picked, opened = "", untilText] = [useParam("drawer.event"), useParam("drawer.open"), useParam("drawer.until")];
  const steps = useMemo(() => stepsOf(events, uuid, new Set(opened.split(","))), [events, uuid, opened]);
  const ownEvents = events.filter((event) => ownerOf(event) === uuid);
  const pickedId = picked?.match(/^(.*:)?\d+/)?.[0];
  const current = steps.find(({ key }) => key === picked) ?? steps.find(({ event }) => event.id === pickedId);
  const shown =
    current?.event ?? events.find(({ id }) => id === pickedId) ?? ownEvents.findLast(({ error }) => error) ?? ownEvents.at(-1) ?? events[0];
  const places = useMemo(() => new Map(events.map(({ id }, place) => [id, place])), [events]);
  const until = places.get(untilText ?? "") ?? events.length - 1;
  const isLater = ({ event }: Step): boolean => (places.get(event.id) ?? 0) > until;

  useEffect(() => {
    light(events.slice(0, until + 1).flatMap(partsOf));
    return () => light();
  }, [events, until]);

  const pick = ({ key, event }: Step): void => {
    setParams({ "drawer.event": key, "drawer.side": undefined, "drawer.content": undefined }, "replace");
    keepInView([event.componentId]);
  };
  const toggle = (key: string): void => {
    const keys = opened.split(",").filter(Boolean);
    setParams({ "drawer.open": (keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key]).join(",") }, "replace");
  };
  const name = ownEvents[0]?.filename ?? uuid;
  return (
    <div className={parts.column}>
      <Verification uuid={uuid} />
      <SavedTest uuid={uuid} />
      <div className={parts.split}>
        <div className={parts.side}>
          <div className={parts.bar}>
            <Back label="Back to the search" onClick={() => showLineage()} />
            <span className={parts.title} title={name}>
              <strong>{name}</strong>
            </span>
            <Tool run={() => saveTest(uuid)}>Save as test</Tool>
            <Tool run={() => exportCustody(uuid)}>Export</Tool>
          </div>
          {cut && (
            <Note label="Limit" tone="warning">
              Only {plural(events.length, "event")} are shown.{" "}
              {cut === "for now" && (
                <Link onClick={() => setParams({ "drawer.whole": "yes" }, "replace")}>Read up to {count(MOST_EVENTS)}</Link>
              )}
            </Note>
          )}
          {beginsLate && !cut && (
            <Note label="Origin" tone="warning">
              Earlier events have left history, or are not yours to see.
            </Note>
          )}
          <Lacking nodes={lacking} />
          <List
            label="Lineage"
            items={steps}
            keyOf={({ key }) => key}
            rowHeight={42}
            className={classes.step}
            current={current?.key ?? shown?.id}
            onPick={pick}
            lead={(step, tabIndex) => <Marker step={step} later={isLater(step)} tabIndex={tabIndex} toggle={toggle} />}
          >
            {(step) => <StepRow step={step} later={isLater(step)} />}
          </List>
          <Time events={events} index={until} />
        </div>
        {shown && <StepView key={shown.id} event={shown} uuid={uuid} />}
      </div>
    </div>
  );
}

function Marker({
  step,
  later,
  tabIndex,
  toggle,
}: {
  step: Step;
  later: boolean;
  tabIndex: number;
  toggle: (key: string) => void;
}): ReactNode {
  const { key, event, depth, branches, open, isBranch } = step;
  return (
    <span
      className={classes.marker}
      style={{ marginLeft: 4 + 12 * Math.min(depth, MOST_INDENTS) }}
      data-later={later || undefined}
      data-failed={event.error ? true : undefined}
    >
      {branches ? (
        <ActionIcon
          size={24}
          radius="xl"
          variant="default"
          tabIndex={tabIndex}
          aria-label={`Expand ${isBranch ? event.filename : `what ${placeOf(event)} ${eventName(event).toLowerCase()}`}`}
          aria-expanded={open}
          onClick={() => toggle(key)}
        >
          {open ? <IconChevronDown size={14} /> : <IconChevronRight size={14} />}
        </ActionIcon>
      ) : (
        <i />
      )}
    </span>
  );
}

function StepRow({ step: { event, branches = 0, isBranch }, later }: { step: Step; later: boolean }): ReactNode {
  const many = `${eventName(event)} ${event.eventType === "JOIN" ? "from" : "into"} ${count(branches)}`;
  const outcome = outcomeOf(event);
  return (
    <>
      <span className={later ? parts.dim : classes.name}>{isBranch ? event.filename : placeOf(event)}</span>
      <span className={event.error && !later ? parts.error : parts.dim}>
        {isBranch ? event.fileSize : [later && "Later", branches > 1 ? many : outcome, event.clusterNodeId].filter(Boolean).join(" · ")}
      </span>
    </>
  );
}

/** Goes by events and not by the clock, since a step takes a millisecond and a wait in a queue can take days. */
function Time({ events, index }: { events: Event[]; index: number }): ReactNode {
  const last = events.length - 1;
  const millis = events[index]?.millis ?? 0;
  return (
    <div className={parts.foot}>
      <Slider
        className={classes.slider}
        size="xs"
        thumbSize={14}
        thumbLabel="Time"
        thumbValueText={`Event ${index + 1} of ${events.length}, ${moment(millis)}`}
        label={null}
        max={Math.max(1, last)}
        value={last === 0 ? 1 : index}
        onChange={(at) => setParams({ "drawer.until": at >= last ? undefined : events[at]?.id }, "replace")}
      />
      <span className={parts.dim}>{timeOfDay(millis)}</span>
    </div>
  );
}
