import { useState } from "react";

/** Things with names that the user gives, which a draft holds. */
interface Items<T> {
  names: string[];
  /** Further names that are taken. */
  reserved?: string[];
  /** What is wrong with a name. */
  check?: (name: string) => string | undefined;
  empty: T;
  read: (name: string) => T;
  /** Without content, it removes the item. */
  write: (name: string, content?: T) => void;
}

interface Slot<T> {
  key: number;
  name: string;
  /** Its content while the draft cannot hold it, for lack of a name of its own. */
  loose?: T;
  /** It was added here. */
  fresh?: boolean;
}

export interface Row<T> extends Omit<Slot<T>, "loose"> {
  content: T;
  /** It is in the draft. */
  held: boolean;
  /** It is the empty one at the end. */
  blank: boolean;
  fault?: string;
  rename: (name: string) => void;
  change: (content: T) => void;
  remove: () => void;
}

let lastKey = 0;

/** A row for each item and an empty one after them. A row keeps its key, and so the focus, while its name is typed. */
export function useRows<T>({ names, reserved = [], check, empty, read, write }: Items<T>): Row<T>[] {
  const blank = (): Slot<T> => ({ key: ++lastKey, name: "", loose: empty, fresh: true });
  const [known, setSlots] = useState(() => [blank()]);
  const present = new Set(names);
  const kept = known.filter(({ name, loose }) => loose !== undefined || present.has(name));
  const listed = new Set(kept.flatMap(({ name, loose }) => (loose === undefined ? name : [])));
  const arrived = names.filter((name) => !listed.has(name)).map((name): Slot<T> => ({ key: ++lastKey, name }));
  const slots = [...arrived, ...kept].sort((a, b) => Number(a.fresh ?? false) - Number(b.fresh ?? false));
  if (arrived.length > 0 || kept.length < known.length) setSlots(slots);

  return slots.map((slot) => {
    const { key, name, loose, fresh } = slot;
    const [held, isLast] = [loose === undefined, slot === slots.at(-1)];
    const content = loose ?? read(name);
    const faultOf = (wanted: string): string | undefined => {
      if (!wanted.trim()) return "Give it a name, or it is left out.";
      const taken = (present.has(wanted) && !(held && wanted === name)) || reserved.includes(wanted);
      return taken ? "This name is taken, so the row is left out." : check?.(wanted);
    };
    const put = (name: string, content: T): void => {
      const fits = !faultOf(name);
      if (held && name !== slot.name) write(slot.name);
      if (fits) write(name, content);
      const next = { ...slot, name, loose: fits ? undefined : content };
      setSlots([...slots.map((other) => (other === slot ? next : other)), ...(isLast && name ? [blank()] : [])]);
    };
    return {
      key,
      name,
      fresh,
      content,
      held,
      blank: isLast,
      fault: held || (isLast && JSON.stringify(content) === JSON.stringify(empty)) ? undefined : faultOf(name),
      rename: (name) => put(name, content),
      change: (content) => (held ? write(name, content) : put(name, content)),
      remove() {
        if (held) write(name);
        setSlots([...slots.filter((other) => other !== slot), ...(isLast ? [blank()] : [])]);
      },
    };
  });
}
