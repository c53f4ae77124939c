import { describe, expect, test } from "vitest";
import { conflictsOf, type Draft, inForce, leftOver, rebased, toEnable, withNew, withValue } from "./changes";
import { counts, type Descriptor, inOrder } from "./definitions";
import { referencesIn, soleReference } from "./parameters";
import { MASK, type Part, type Parts, type Value } from "./parts";
import { stepsOf } from "./steps";

const part = (id: string, kind: Part["kind"], values: Part["values"], state?: string): Part => ({
  id,
  kind,
  values,
  state,
  groupId: "g",
  revision: 4,
  reasons: [],
});
const flow = (...parts: Part[]): Parts => Object.fromEntries(parts.map((one) => [one.id, one]));
const saved = flow(
  part("p", "PROCESSOR", { name: "P", "property:Reader": "reader", "property:Size": "3", "property:Key": MASK }),
  part("reader", "CONTROLLER_SERVICE", { "property:Registry": "registry" }, "DISABLED"),
  part("registry", "CONTROLLER_SERVICE", {}, "DISABLED"),
  part("g", "PROCESS_GROUP", { parameterContext: "" }),
);
const changed = (draft: Draft, ...changes: [string, string, Value, number?][]): Draft =>
  changes.reduce((now, change) => withValue(now, saved, ...change), draft);
const after = (field: string, value: Value): Parts => ({ ...saved, p: part("p", "PROCESSOR", { ...saved.p?.values, [field]: value }) });

describe("a draft", () => {
  test("is empty once a field is typed back", () => {
    expect(inForce(saved, changed({}, ["p", "property:Size", "5"], ["p", "property:Size", "3"]), "p")).toEqual({});
  });

  test("makes a context and a service before what names them, and only while something does", () => {
    const made = withNew(withNew({}, "new", { kind: "CONTROLLER_SERVICE", groupId: "g" }, "S"), "c", { kind: "PARAMETER_CONTEXT" }, "C");
    const draft = changed(
      made,
      ["p", "property:Reader", "new"],
      ["new", "property:Path", "#{in}"],
      ["g", "parameterContext", "c"],
      ["c", "parameter:in", { value: "here", description: "", sensitive: false }],
    );
    const paths = (draft: Draft) => stepsOf(saved, inForce(saved, draft, "p"), "p").map(({ path }) => path);
    expect(paths(draft)).toEqual([
      "/parameter-contexts",
      "/process-groups/g",
      "/process-groups/g/controller-services",
      "/processors/p",
      "/flow/process-groups/root/controller-services",
    ]);
    expect(paths(changed(draft, ["p", "property:Reader", null]))).toEqual(["/processors/p"]);
  });

  test("enables the services that it touches with those they need, and no other", () => {
    const enabled = (draft: Draft, owner: string): string[] => toEnable(saved, draft, owner).map(({ id }) => id);
    expect(enabled(changed({}, ["p", "name", "Q"]), "p")).toEqual([]);
    expect(enabled(changed({}, ["reader", "name", "R"]), "p")).toEqual(["reader", "registry"]);
    expect(enabled(changed({}, ["reader", "name", "R"]), "reader")).toEqual([]);
  });

  test("sends only what has changed, under the revision that it has seen", () => {
    const [step] = stepsOf(saved, changed({}, ["p", "property:Token", "x", 7]), "p", true);
    expect(step?.body).toEqual({
      revision: { version: 4 },
      component: { config: { properties: { Token: "x" }, sensitiveDynamicPropertyNames: ["Token"] } },
    });
  });

  test("conflicts with a change of the same field alone, until it is rebased", () => {
    const draft = changed({}, ["p", "property:Size", "5"]);
    expect(conflictsOf(after("name", "Q"), draft, [])).toEqual([]);
    const [theirs, conflict] = [after("property:Size", "7"), { id: "p", field: "property:Size", theirs: "7" }];
    expect(conflictsOf(theirs, withValue(draft, theirs, "p", "property:Size", "55"), [])).toEqual([conflict]);
    expect(conflictsOf(theirs, rebased(draft, conflict, 9), [])).toEqual([]);
  });

  test("conflicts with a later change of a secret", () => {
    const draft = changed({}, ["p", "property:Key", "mine", 7]);
    expect(conflictsOf(saved, draft, [{ id: "p", name: "Key", version: 7 }])).toHaveLength(0);
    expect(conflictsOf(saved, draft, [{ id: "p", name: "Key", version: 8 }])).toHaveLength(1);
  });

  test("keeps what is typed while it is applied", () => {
    const sent = changed({}, ["p", "property:Size", "5"], ["p", "name", "Q"]);
    const left = leftOver(changed(sent, ["p", "property:Size", "50"]), sent, after("property:Size", "5"), 9);
    expect(left).toEqual({ p: { changes: { "property:Size": { value: "50", base: "5" } } } });
  });
});

test("references to parameters", () => {
  expect(referencesIn("#{a}/#{'b c'}/##{no}/###{d}/#{a}/#{ }/#{open")).toEqual(["a", "b c", "d"]);
  expect([soleReference("#{key}"), soleReference("pass#{word}")]).toEqual([["key"], []]);
});

test("the order of properties, and which of them count", () => {
  const all = Object.fromEntries(
    [
      { name: "Optional" },
      { name: "Usual", required: true, defaultValue: "1" },
      { name: "Detail", required: true, dependencies: [{ propertyName: "Mode", dependentValues: ["b"] }] },
      { name: "Mode", required: true, defaultValue: "a" },
      { name: "Changed" },
      { name: "Needed", required: true },
    ].map((descriptor) => [descriptor.name, descriptor as Descriptor]),
  );
  const names = inOrder(all, (name) => (name === "Changed" ? "x" : null)).map((list) => list.map(({ name }) => name));
  expect(names).toEqual([
    ["Needed", "Changed"],
    ["Usual", "Mode", "Detail", "Optional"],
  ]);
  expect([null, "b", "#{mode}"].map((mode) => counts(all, all.Detail as Descriptor, () => mode))).toEqual([false, true, true]);
});
