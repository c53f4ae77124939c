import { type ReactNode, use } from "react";
import { shortType } from "../../api/model";
import { openView } from "../actions";
import { Properties } from "../component/Properties";
import classes from "../fields/fields.module.css";
import { Reasons } from "../fields/Reasons";
import { Setting } from "../fields/Setting";
import { Users } from "../fields/Users";
import { Headings, useFilter } from "../form/filter";
import { useForm } from "../form/form";
import { nameOf, type Part } from "../model/parts";
import { Nesting, useNested } from "./nesting";
import { ServiceBadge } from "./ServiceState";

/** The fields of a service, inside those of a part that uses it. */
export function NestedService({ service, user }: { service: Part; user: Part }): ReactNode {
  const saved = useForm().saved[service.id];
  const [around, filtered] = [use(Nesting), useFilter() !== ""];
  if (!useNested(user, service.id).open) return null;
  return (
    <fieldset className={classes.nested} aria-label={nameOf(service)}>
      {!filtered && (
        <div className={classes.entry}>
          <div className={classes.row}>
            <span className="hint">{shortType(service.type ?? "")}</span>
            <ServiceBadge service={saved} />
            {saved && (
              <button
                type="button"
                className={classes.link}
                style={{ marginLeft: 6, fontSize: 12 }}
                onClick={() => openView("service", service.id)}
              >
                All settings
              </button>
            )}
          </div>
          {saved && <Users users={saved.users ?? []} />}
          <Reasons part={service} />
        </div>
      )}
      <Nesting value={[...around, user.id]}>
        <Headings value="">
          <Setting name="name" label="Service name" part={service} />
          <Properties part={service} />
        </Headings>
      </Nesting>
    </fieldset>
  );
}
