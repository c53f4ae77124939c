import { Menu } from "@mantine/core";
import { IconCheck, IconChevronDown, IconClipboard } from "@tabler/icons-react";
import { Fragment, type ReactNode } from "react";
import { useLive } from "../api/live";
import { age, bytes } from "../format";
import type { Point } from "../layout/geometry";
import { attempt } from "../ui/notify";
import { Popup } from "../ui/Popup";
import { prompt } from "../ui/prompt";
import classes from "./editor.module.css";
import { below, pasteSample } from "./PasteSample";
import { offeredSamples, pickSample, type Sample, useChoices } from "./sample";

const headings: Record<Sample["origin"], string> = { pasted: "Pasted", queued: "Queued", past: "Past" };

const keyOf = (sample: Sample | null): string => (sample?.origin === "pasted" ? "pasted" : JSON.stringify(sample?.input));

function detailOf({ size, millis }: Sample): string {
  return size === undefined || millis === undefined ? "" : `${bytes(size)} · ${age(Date.now() + useLive.getState().skew - millis)} ago`;
}

async function chooseSample(owner: string, current: Sample | null, at: Point): Promise<void> {
  const all = [useChoices.getState().pasted[owner] ?? [], await offeredSamples(owner)].flat();
  const chosen = await prompt<Sample | "paste">((done) => (
    <Popup at={at} label="Samples" onClose={() => done()}>
      <Menu.Item leftSection={<IconClipboard size={14} />} onClick={() => done("paste")}>
        Paste a sample…
      </Menu.Item>
      {all.length === 0 && <Menu.Label>No FlowFile is queued here, and none has passed.</Menu.Label>}
      {all.map((sample, index) => (
        <Fragment key={keyOf(sample)}>
          {sample.origin !== all[index - 1]?.origin && <Menu.Label>{headings[sample.origin]}</Menu.Label>}
          <Menu.Item
            aria-current={keyOf(sample) === keyOf(current)}
            classNames={{ itemLabel: classes.clipped }}
            leftSection={<IconCheck size={14} opacity={keyOf(sample) === keyOf(current) ? 1 : 0} />}
            rightSection={<span className="hint">{detailOf(sample)}</span>}
            onClick={() => done(sample)}
          >
            {sample.filename || "No filename"}
          </Menu.Item>
        </Fragment>
      ))}
    </Popup>
  ));
  if (chosen === "paste") await pasteSample(owner, at);
  else if (chosen) pickSample(owner, chosen);
}

/** Names a component's sample, and offers the others. */
export function SampleButton({ owner, sample }: { owner: string; sample: Sample | null }): ReactNode {
  return (
    <button
      type="button"
      className={classes.sample}
      aria-haspopup="menu"
      aria-label={sample ? `Sample: ${sample.origin} ${sample.filename}` : "No sample"}
      onClick={({ currentTarget }) => attempt(() => chooseSample(owner, sample, below(currentTarget)))}
    >
      {sample ? (
        <>
          {sample.origin} <span className={classes.clipped}>{sample.filename}</span>
        </>
      ) : (
        "No sample"
      )}
      <IconChevronDown size={12} aria-hidden />
    </button>
  );
}
