import type { ReactNode } from "react";
import classes from "../fields/fields.module.css";
import { NamedRow } from "../fields/NamedRow";
import { usePaged } from "../fields/paged";
import { type Row, useRows } from "../fields/rows";
import { useMatcher } from "../form/filter";
import { useForm } from "../form/form";
import type { Definition } from "../model/definitions";
import { fieldOf, MASK, type Part, propertiesOf, textOf } from "../model/parts";
import { Below, holdsSecret, SecretValue, TextValue } from "./values";

interface Content {
  value: string;
  secret: boolean;
}

interface RowProps {
  part: Part;
  scope?: string;
  row: Row<Content>;
}

function AddedProperty({ part, scope, row }: RowProps): ReactNode {
  const form = useForm();
  const { name, content, held } = row;
  const field = fieldOf("property", name);
  const locked = held && form.saved[part.id]?.values[field] === MASK;
  const setValue = (value?: string): void => (value === undefined ? form.revert(part, field) : row.change({ ...content, value }));
  return (
    <NamedRow
      row={row}
      noun="property"
      changed={form.draft[part.id]?.changes[field] !== undefined}
      reasons={form.findings(part).reasons.filter(({ property }) => held && property === name)}
      fixedName={locked}
      secret={content.secret}
      whyFixed={locked ? "It stays sensitive. Remove it, apply, and add it again." : undefined}
      onSecret={(secret) => row.change({ ...content, secret })}
      value={(control) =>
        content.secret ? (
          <SecretValue control={control} value={content.value} isSaved={locked} onChange={setValue} />
        ) : (
          <TextValue
            control={control}
            part={part}
            name={name}
            scope={scope}
            placeholder="Value"
            value={content.value}
            onChange={setValue}
          />
        )
      }
    >
      {held && <Below part={part} name={name} secret={content.secret} />}
    </NamedRow>
  );
}

interface Props {
  part: Part;
  definition: Definition | null;
  /** The fields that stand between the saved properties and the new ones. */
  children: ReactNode;
}

/** The properties that a user has named, and an empty row for one more. All those of a type that Millrace lacks are such. */
export function AddedProperties({ part, definition, children }: Props): ReactNode {
  const form = useForm();
  const matches = useMatcher();
  const declared = Object.keys(definition?.propertyDescriptors ?? {});
  const [dynamic] = definition?.dynamicProperties ?? [];
  const rows = useRows<Content>({
    names: propertiesOf(part.values).flatMap(([name, value]) => (value === null || declared.includes(name) ? [] : name)),
    reserved: declared,
    empty: { value: "", secret: false },
    read: (name) => ({ value: textOf(part, fieldOf("property", name)), secret: holdsSecret(form, part, fieldOf("property", name)) }),
    write(name, content) {
      const field = fieldOf("property", name);
      if (content && !content.secret && holdsSecret(form, part, field)) form.revert(part, field);
      form.set(part, field, content?.value ?? null, content?.secret);
    },
  });
  const [old, more] = usePaged(rows.filter(({ fresh, name }) => !fresh && matches(name)));
  const fresh = rows.filter(({ fresh, blank }) => fresh && (!blank || (dynamic && matches("add a new property"))));
  const draw = (row: Row<Content>): ReactNode => (
    <AddedProperty key={row.key} part={part} scope={dynamic?.expressionLanguageScope} row={row} />
  );
  return (
    <>
      {old.map(draw)}
      {more}
      {children}
      {fresh.length > 0 && (
        <div style={{ marginBottom: -8 }}>
          <div className={classes.label}>
            <b>Add a property</b>
          </div>
          <div className="hint">{dynamic?.description}</div>
        </div>
      )}
      {fresh.map(draw)}
    </>
  );
}
