#!/usr/bin/env python3
"""Asks a real NiFi on this machine for the results of the queries that have none yet.

  record_sql.py URL lang/sql/testdata/nifi/*.txtar

lang/sql/nifi_test.go describes the files. nifi_peer.py starts a NiFi.
"""
import re
import sys
from itertools import pairwise
from pathlib import Path

from conform import outcome_of
from nifi_api import Api, Entity

FORMATS = {"Date Format": "yyyy-MM-dd", "Time Format": "HH:mm:ss", "Timestamp Format": "yyyy-MM-dd HH:mm:ss.SSS"}
LISTED_AT_ONCE = 100  # NiFi lists no more of a queue


def ask(api: Api, parts: dict[str, str], queries: list[str]) -> dict[str, str]:
    reader: Entity = {}
    if "schema" in parts:
        reader = {"schema-access-strategy": "schema-text-property", "schema-text": parts["schema"], **FORMATS}
    outcome = outcome_of(api, {
        "name": "queries", "seconds": 600,
        "services": {"reader": {"type": "JsonTreeReader", "properties": reader},
                     "writer": {"type": "JsonRecordSetWriter", "properties": FORMATS}},
        "steps": [{"type": "QueryRecord", "properties": {"record-reader": "@reader", "record-writer": "@writer", "out": "${query}"}}],
        "input": [{"attributes": {"query": query}, "text": parts["input"]} for query in queries]})
    results = {f["attributes"]["query"]: "failure" for f in outcome.get("failure", [])}
    return results | {f["attributes"]["query"]: f["text"] for f in outcome.get("out", [])}


def is_query(line: str) -> bool:
    return bool(line) and not line.startswith(("#", "\t"))


def record(api: Api, file: Path) -> None:
    head, marker, body = file.read_text().partition("-- queries --\n")
    pieces = re.split(r"^-- (\w+) --\n", head, flags=re.MULTILINE)
    parts = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    lines = body.splitlines()
    open_at = [i for i, (line, after) in enumerate(pairwise([*lines, ""])) if is_query(line) and not after.startswith("\t")]
    for start in range(0, len(open_at), LISTED_AT_ONCE):
        chosen = open_at[start:start + LISTED_AT_ONCE]
        results = ask(api, parts, [lines[i] for i in chosen])
        for i in chosen:
            if lines[i] in results:
                lines[i] += "\n\t" + results[lines[i]]
            else:
                print("NOT RECORDED", lines[i], flush=True)
        file.write_text(head + marker + "\n".join(lines) + "\n")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        record(Api(sys.argv[1]), Path(name))
