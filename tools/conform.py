#!/usr/bin/env python3
"""Runs behaviour cases through the REST API of a server on this machine. The format is in tests/cases/README.md.

  conform.py URL FILE...            compare the server with each case's "expect"
  conform.py --record URL FILE...   fill in "expect" from the server (Apache NiFi) where a case has none

A case that uses a type which the server does not list waits, and is counted apart.
For Millrace, put a bearer token in NIFI_TOKEN; for nifi_peer.py's NiFi, leave it unset.
"""
import argparse
import base64
import json
import os
import re
import struct
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Any

from nifi_api import Api, ApiError, Entity, wait_until

# Wording and local paths are each server's own: a case asks only that these are present.
FREE_TEXT = re.compile(r"error|exception|failure\.reason|invalid\.reason|^absolute\.path$", re.IGNORECASE)
# Millrace's UnpackContent takes ".." out of these attributes, so they travel under other names.
CARRIED = {"filename": "conform.filename", "path": "conform.path"}
Outcome = dict[str, Any]


def content_of(flowfile: Entity) -> bytes:
    return base64.b64decode(flowfile["base64"]) if "base64" in flowfile else flowfile.get("text", "").encode()


def described(attributes: dict[str, str], content: bytes) -> Entity:
    kept = {k: None if FREE_TEXT.search(k) else v for k, v in sorted(attributes.items()) if k != "uuid"}
    try:
        return {"attributes": kept, "text": content.decode()}
    except UnicodeDecodeError:
        return {"attributes": kept, "base64": base64.b64encode(content).decode()}


def packaged(flowfiles: list[Entity]) -> bytes:
    """The inputs as one FlowFile Stream v3, the one file format that carries attributes."""
    def length(n: int) -> bytes:
        return struct.pack(">H", n) if n < 0xFFFF else b"\xff\xff" + struct.pack(">I", n)

    out = b""
    for i, flowfile in enumerate(flowfiles):
        attributes = {"filename": f"input-{i}", "path": "./", **flowfile.get("attributes", {})}
        attributes = {CARRIED.get(name, name): value for name, value in attributes.items()}
        out += b"NiFiFF3" + length(len(attributes))
        for text in (part.encode() for pair in attributes.items() for part in pair):
            out += length(len(text)) + text
        out += struct.pack(">Q", len(content_of(flowfile))) + content_of(flowfile)
    return out


class Trial:
    """One case, built in a process group of its own."""

    def __init__(self, api: Api, case: Entity, folder: str) -> None:
        self.api, self.case, self.folder = api, case, folder
        self.group = api.group("case " + case["name"])
        self.services: dict[str, str] = {}

    def resolved(self, properties: Entity) -> Entity:
        return {k: v and self.services.get(v, v.replace("@DIR@", self.folder)) for k, v in properties.items()}

    def enable_services(self) -> bool:
        for label, service in self.case.get("services", {}).items():
            made = self.api.service(self.group, service["type"], self.resolved(service.get("properties", {})))["id"]
            self.services["@" + label] = made
            if self.api.validation_errors("controller-services", made):
                return self.refused("controller-services", made)
            self.api.set_state("controller-services", made, "ENABLED")
            if not self.becomes_enabled(made):
                return self.refused("controller-services", made)
        return True

    def becomes_enabled(self, service: str) -> bool:
        return wait_until(lambda: self.api.get(f"/controller-services/{service}")["component"]["state"] == "ENABLED", 15)

    def refused(self, kind: str, component: str) -> bool:
        self.reason = "; ".join(self.api.validation_errors(kind, component)) or "the service did not enable"
        return False

    def load_input(self, first: str) -> str:
        """Fills the first step's queue, and returns it."""
        api, group, inputs = self.api, self.group, self.case["input"]
        inbox = Path(self.folder, ".input")
        inbox.mkdir()
        (inbox / "input").write_bytes(packaged(inputs))
        os.utime(inbox / "input", (1e9, 1e9))
        get = api.processor(group, "GetFile", {"Input Directory": str(inbox)}, schedulingPeriod="100 millis")["id"]
        unpack = api.processor(group, "UnpackContent", {"Packaging Format": "flowfile-stream-v3"},
                               autoTerminatedRelationships=["original", "failure"])["id"]
        # Drops what reading and unpacking added, so that a step sees the case's attributes alone.
        given = "|".join(re.escape(k) for f in inputs for k in f.get("attributes", {}))
        added = r"file\..*|absolute\.path|mime\.type|fragment\..*|segment\..*|conform\..*"
        tidy = api.processor(group, "UpdateAttribute", {
            **{name: f"${{{carrier}}}" for name, carrier in CARRIED.items()},
            "Delete Attributes Expression": f"(?!(?:{given})$)(?:{added})" if given else added})["id"]
        api.connect(group, get, "success", unpack)
        api.connect(group, unpack, "success", tidy)
        queue = api.connect(group, tidy, "success", first)
        for feeder in (tidy, unpack, get):
            api.validation_errors("processors", feeder)
            api.set_state("processors", feeder, "RUNNING")
        if not wait_until(lambda: api.queued(queue) == len(inputs), 30):
            raise ApiError("GetFile, UnpackContent and UpdateAttribute did not deliver the input")
        return queue

    def run(self) -> Outcome:
        api, group, steps = self.api, self.group, self.case["steps"]
        for name, file in self.case.get("files", {}).items():
            Path(self.folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(self.folder, name).write_bytes(content_of(file))
            os.utime(Path(self.folder, name), (1e9, 1e9))
        if not self.enable_services():
            return {"invalid": self.reason}
        made = [api.processor(group, s["type"], self.resolved(s.get("properties", {})), schedulingPeriod="0 sec",
                              **({"annotationData": s["annotationData"]} if "annotationData" in s else {}))["id"] for s in steps]
        funnel = api.create(group, "funnels", {"position": {"x": 0, "y": 0}})["id"]
        feeds = [self.load_input(made[0]) if self.case.get("input") else None]
        ends: dict[str, str] = {}
        for i, (step, processor) in enumerate(zip(steps, made, strict=True)):
            last = i == len(steps) - 1
            for relationship in api.get(f"/processors/{processor}")["component"]["relationships"]:
                name = relationship["name"]
                if not last and name == step.get("next", "success"):
                    feeds.append(api.connect(group, processor, name, made[i + 1]))
                else:
                    ends[name if last else f"{i}:{name}"] = api.connect(group, processor, name, funnel, "FUNNEL")
        for processor in made:
            if api.validation_errors("processors", processor):
                self.refused("processors", processor)
                return {"invalid": self.reason}
        stays = sum(self.drain(processor, feed) for processor, feed in zip(made, feeds, strict=True))
        outcome: Outcome = {name: [described(*f) for f in api.flowfiles(queue)]
                            for name, queue in sorted(ends.items()) if api.queued(queue)}
        return {**outcome, "stays": stays} if stays else outcome

    def drain(self, processor: str, feed: str | None) -> int:
        """Runs one step until its queue is empty (a source runs once), and returns how many FlowFiles it left."""
        api = self.api

        def idle() -> bool:
            entity = api.get(f"/processors/{processor}")
            return entity["component"]["state"] == "STOPPED" and not entity["status"]["aggregateSnapshot"].get("activeThreadCount")

        api.set_state("processors", processor, "RUNNING" if feed else "RUN_ONCE")
        if feed:
            wait_until(lambda: not api.queued(feed), self.case.get("seconds", 8))
            api.set_state("processors", processor, "STOPPED")
        wait_until(idle, 20)
        return api.queued(feed) if feed else 0


def outcome_of(api: Api, case: Entity) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(api, case, folder)
        try:
            return trial.run()
        finally:
            api.remove_group(trial.group)


def json_value(text: str | bytes) -> Any:
    """Keeps field order and every digit, and ignores spacing and how a number is spelt (3 equals 3.0)."""
    def number(digits: str) -> tuple[str, Decimal]:
        return "number", Decimal(digits)

    return json.loads(text, parse_int=number, parse_float=number, object_pairs_hook=tuple)


def fits(expected: Entity, got: Entity) -> bool:
    if "json" in expected:
        try:
            if json_value(content_of(got)) != json_value(expected["json"]):
                return False
        except ValueError:
            return False
    elif ("text" in expected or "base64" in expected) and content_of(expected) != content_of(got):
        return False
    attributes = got["attributes"]
    return (all(k in attributes and v in (None, attributes[k]) for k, v in expected.get("attributes", {}).items())
            and not any(k in attributes for k in expected.get("absent", [])))


def difference(expect: Outcome, got: Outcome) -> str | None:
    if expect.keys() != got.keys():
        return f"expected {sorted(expect)}, got {json.dumps(got)[:300]}"
    for name, wanted in expect.items():
        if isinstance(wanted, list) != isinstance(got[name], list):  # a relationship may itself be named "invalid"
            return f"expected {json.dumps(expect)[:300]}, got {json.dumps(got)[:300]}"
        if name == "stays" and wanted != got[name]:
            return f"{got[name]} FlowFiles stayed queued, expected {wanted}"
        if not isinstance(wanted, list):
            continue
        rest = list(got[name])
        if len(rest) != len(wanted):
            return f"{name}: {len(rest)} FlowFiles, expected {len(wanted)}"
        for flowfile in wanted:
            match = next((f for f in rest if fits(flowfile, f)), None)
            if match is None:
                return f"{name}: expected {json.dumps(flowfile)[:600]}\n    got {json.dumps(rest[0])[:600]}"
            rest.remove(match)
    return None


def stable(case: Entity, first: Outcome, second: Outcome) -> Outcome:
    """What two runs agree on. An attribute that varies becomes null, and content that varies is left out."""
    if first.keys() != second.keys():
        raise ApiError(f"two runs disagree: {sorted(first)} and {sorted(second)}")
    given = set.intersection(*[set(f.get("attributes", {})) for f in case.get("input") or [{}]])
    for name, flowfiles in first.items():
        if not isinstance(flowfiles, list):
            continue
        for one, other in zip(flowfiles, second[name], strict=True):
            one["attributes"] = {k: v if other["attributes"].get(k) == v else None for k, v in one["attributes"].items()}
            if absent := sorted(given - one["attributes"].keys()):
                one["absent"] = absent
            if content_of(one) != content_of(other):
                one.pop("text", None), one.pop("base64", None)
    return first


def record(api: Api, case: Entity) -> None:
    if "expect" in case:
        return
    try:
        outcome = stable(case, outcome_of(api, case), outcome_of(api, case))
    except (ApiError, ValueError) as error:
        print(f"NOT RECORDED {case['name']}: {error}", flush=True)
        return
    if isinstance(outcome.get("invalid"), str):
        print(f"invalid {case['name']}: {outcome['invalid'][:300]}", flush=True)
        outcome = {"invalid": True}
    case["expect"] = outcome


def check(api: Api, case: Entity) -> bool:
    try:
        problem = difference(case["expect"], outcome_of(api, case))
    except (ApiError, KeyError, OSError) as error:
        problem = f"{type(error).__name__}: {error}"
    if problem:
        print(f"FAIL {case['name']}: {problem}", flush=True)
    return not problem


def waits(api: Api, case: Entity) -> bool:
    return any(part["type"] not in api.types for part in [*case["steps"], *case.get("services", {}).values()])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--only", default="", help="a regular expression for case names")
    parser.add_argument("--jobs", type=int, default=6)
    args = parser.parse_args()
    api, results, waiting = Api(args.url), [], 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for file in args.files:
            cases = [json.loads(line) for line in file.read_text().split("\n") if line.strip()]
            named = [c for c in cases if re.search(args.only, c["name"])]
            chosen = [c for c in named if not waits(api, c)]
            waiting += len(named) - len(chosen)
            if args.record:
                list(pool.map(lambda c: record(api, c), chosen))
                file.write_text("".join(json.dumps(c, ensure_ascii=False) + "\n" for c in cases))
                results += ["expect" in c for c in chosen]
            else:
                results += pool.map(lambda c: check(api, c), chosen)
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed, {waiting} wait for types that the server lacks")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
