import { Button, Group, Paper, Textarea } from "@mantine/core";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { spell } from "../actions/keys";
import type { Point } from "../layout/geometry";
import { messageOf } from "../ui/notify";
import { prompt } from "../ui/prompt";
import classes from "./editor.module.css";
import { parseAttributes, spellAttributes } from "./pasted";
import { pickSample, type Sample, useChoices } from "./sample";

const WIDTH = 440;
const HEIGHT = 390;

function PasteSample({ at, last, done }: { at: Point; last?: Sample; done: (sample?: Sample) => void }): ReactNode {
  const [content, setContent] = useState(last?.input.content ?? "");
  const [lines, setLines] = useState(spellAttributes(last?.input.attributes ?? {}));
  const [fault, setFault] = useState<string>();
  const use = (): void => {
    try {
      const attributes = { filename: "sample", ...parseAttributes(lines) };
      done({ origin: "pasted", filename: attributes.filename, input: { content, attributes } });
    } catch (error) {
      setFault(messageOf(error));
    }
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const act = { Esc: () => done(), "Mod+Enter": use }[spell(event)];
    if (act) event.preventDefault();
    act?.();
  };
  const place = { left: Math.max(8, Math.min(at.x, innerWidth - WIDTH - 8)), top: Math.max(8, Math.min(at.y, innerHeight - HEIGHT - 8)) };
  return (
    <Paper
      role="dialog"
      aria-label="Paste a sample"
      withBorder
      shadow="md"
      w={WIDTH}
      className={classes.paste}
      style={place}
      onKeyDown={onKeyDown}
    >
      <strong>Paste a sample</strong>
      <Textarea
        autoFocus
        label="Content"
        rows={7}
        wrap="off"
        spellCheck={false}
        value={content}
        onChange={({ target }) => setContent(target.value)}
      />
      <Textarea
        label="Attributes"
        placeholder="One name=value on each line"
        rows={3}
        wrap="off"
        spellCheck={false}
        value={lines}
        error={fault}
        errorProps={{ role: "alert", fz: 12 }}
        onChange={({ target }) => {
          setLines(target.value);
          setFault(undefined);
        }}
      />
      <Group justify="flex-end" gap="xs">
        <Button variant="default" onClick={() => done()}>
          Cancel
        </Button>
        <Button onClick={use}>Use as the sample</Button>
      </Group>
    </Paper>
  );
}

/** Asks for content and attributes, and makes them a component's sample. */
export async function pasteSample(owner: string, at: Point): Promise<Sample | undefined> {
  const sample = await prompt<Sample>((done) => <PasteSample at={at} last={useChoices.getState().pasted[owner]} done={done} />);
  if (sample) pickSample(owner, sample);
  return sample;
}

/** The place for what a button opens. */
export function below(button: Element): Point {
  const { left, bottom } = button.getBoundingClientRect();
  return { x: left, y: bottom };
}
