import { Anchor } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { count, plural } from "../format";
import { compare, type Values } from "./changes";
import classes from "./content.module.css";
import { Scroller } from "./Scroller";

/** How many attributes, and how many characters of each, show until more are asked for. */
const MOST_ROWS = 200;
const MOST_TEXT = 300;

function Value({ text }: { text: string }): ReactNode {
  const [whole, setWhole] = useState(false);
  if (text === "") return <i>empty</i>;
  if (whole || text.length <= MOST_TEXT) return text;
  return (
    <>
      {text.slice(0, MOST_TEXT)}…{" "}
      <Anchor component="button" inherit underline="always" onClick={() => setWhole(true)}>
        Show all {count(text.length)} characters
      </Anchor>
    </>
  );
}

interface Props {
  attributes: Values;
  /** Marks what has changed since these. */
  before?: Values;
  /** Its accessible name, which must differ from that of another on the page. */
  label?: string;
}

/** A FlowFile's attributes. It fills a flex box. */
export function Attributes({ attributes, before, label = "Attributes" }: Props): ReactNode {
  const [most, setMost] = useState(MOST_ROWS);
  const all = compare(attributes, before);
  const changes = all.filter(({ change }) => change).length;
  return (
    <section aria-label={label} className={classes.content}>
      <div className={classes.bar}>
        <strong>{label}</strong>
        <span className={classes.size}>{before ? (changes ? plural(changes, "change") : "no change") : count(all.length)}</span>
      </div>
      <Scroller label={`${label} by name`}>
        <table className={classes.attributes}>
          <tbody>
            {all.slice(0, most).map(({ name, value, before: old, change }) => (
              <tr key={name}>
                <th scope="row">
                  <div>{name || <i>no name</i>}</div>
                </th>
                <td>
                  {old !== undefined && (
                    <del>
                      <Value text={old} />
                    </del>
                  )}
                  {value !== undefined &&
                    (change ? (
                      <ins>
                        <Value text={value} />
                      </ins>
                    ) : (
                      <Value text={value} />
                    ))}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {all.length > most && (
          <Anchor component="button" size="xs" m="xs" onClick={() => setMost(most * 5)}>
            Show more of {count(all.length)}
          </Anchor>
        )}
      </Scroller>
    </section>
  );
}
