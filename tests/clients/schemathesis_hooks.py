"""Steers Schemathesis past the 404s and stale revisions, to real parts, and keeps it from starting anything.

test_schemathesis.py gives it the server in FUZZ_URL and NIFI_TOKEN, and in FUZZ_DATA the ids of a queue and what is in it.
"""
import json
import os
import random
import re
from typing import Any

import schemathesis

from nifi_api import Api, ApiError, Entity

HARMLESS = {"RUNNING": "STOPPED", "RUN_ONCE": "STOPPED", "ENABLED": "DISABLED"}
TYPES = ["UpdateAttribute", "RouteOnAttribute", "ConvertRecord", "CSVReader", "AvroSchemaRegistry"]  # none reaches outside the flow
NAMES = {"canvas": "process-groups", "forms": "processors", "samples": "processors"}  # what the ids in Millrace's own routes are of

api = Api(os.environ["FUZZ_URL"])
data: dict[str, str] = json.loads(os.environ["FUZZ_DATA"])
dice = random.Random(1)
parts: dict[str, str] = {}  # the id of one part of each collection


def harmless(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: harmless(item) for key, item in value.items()}
    if isinstance(value, list):
        return [harmless(item) for item in value]
    return HARMLESS.get(value, value) if isinstance(value, str) else value


def build() -> None:
    group = api.group("fuzzed")
    processor = api.processor(group, "UpdateAttribute", {})["id"]
    context = api.call("POST", "/parameter-contexts", {"revision": {"version": 0}, "component": {"name": group}})
    parts.update({kind: api.create(group, kind, {"name": kind})["id"] for kind in ("funnels", "labels", "input-ports", "output-ports")})
    parts.update({"process-groups": group, "processors": processor, "parameter-contexts": context["id"]})
    parts["controller-services"] = api.service(group, "CSVReader", {})["id"]
    parts["connections"] = api.connect(group, processor, "success", processor)
    parts["snippets"] = api.call("POST", "/snippets", {"snippet": {"parentGroupId": group}})["snippet"]["id"]


def real(collection: str) -> Entity:
    """A part of that collection, made anew if an earlier case has deleted it."""
    try:
        return api.get(f"/{collection}/{parts[collection]}")
    except ApiError:
        build()
        return api.get(f"/{collection}/{parts[collection]}")


def aim(case: schemathesis.Case[Any]) -> None:
    for collection, name in re.findall(r"([\w-]+)/\{([^}]+)}", case.operation.path):
        collection = NAMES.get(collection, collection)
        if collection in data:
            case.path_parameters[name] = data[collection]
        elif collection == "snippets":
            case.path_parameters[name] = parts[collection]
        elif collection in parts:
            part = real(collection)
            case.path_parameters[name] = part["id"]
            if case.method.upper() == "DELETE":
                case.query = {**(case.query or {}), "version": part["revision"]["version"]}
            if isinstance(case.body, dict):
                fit(case.body, part, creates=case.method.upper() == "POST" and collection == "process-groups")


def fit(body: Entity, part: Entity, creates: bool) -> None:
    body |= {"id": part["id"], "revision": {"version": 0} if creates else part["revision"]}
    if isinstance(component := body.get("component"), dict):
        component |= {"id": None if creates else part["id"], "parentGroupId": None}
        if "type" in component:
            component["type"] = dice.choice(TYPES)
        for end in {"source", "destination"} & component.keys():
            component[end] = {"id": parts["processors"]}


@schemathesis.hook
def before_call(ctx: schemathesis.HookContext, case: schemathesis.Case[Any], kwargs: dict[str, Any]) -> None:
    kwargs["allow_redirects"] = False
    if isinstance(case.body, dict | list):
        case.body = harmless(case.body)
    if dice.random() < 0.8:
        aim(case)


build()
