"""The real binary on a disk that fills up, and with flows and data that are out of all proportion."""
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import pytest

from millrace_peer import Millrace, megabytes
from nifi_api import ApiError, free_port, wait_until
from pipeline import drop_file, pipeline

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
HANGS_AFTER = 300
FLOOD = ("GenerateFlowFile", {"Batch Size": "500", "Custom Text": "two pallets of rye"}, "success")
folders = count()


def until(condition):
    assert wait_until(condition, HANGS_AFTER)


def folder(server):
    (path := server.home / f"folder{next(folders)}").mkdir()
    return path


def get(inbox):
    return "GetFile", {"Input Directory": str(inbox), "Polling Interval": "0 sec"}, "success"


def problems(server):
    return server.api.raw("GET", "/millrace/problems").decode()


def test_a_full_disk_pauses_sources_and_the_flow_goes_on_by_itself(tmp_path):
    (tmp_path / "data").mkdir()
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=96m,mode=700 tmpfs data && exec "$@"', "sh"]
    if subprocess.run([*small_disk, "true"], cwd=tmp_path).returncode:
        pytest.skip("a small file system needs a mount namespace")
    with Millrace(tmp_path, wrapper=small_disk) as server:
        inbox, outbox, data = folder(server), folder(server), Path(f"/proc/{server.pid}/root{server.data}")
        flow = pipeline(server.api, "copy", [get(inbox), ("PutFile", {"Directory": str(outbox)}, "")])
        texts = {}

        def hand_over(files):
            for _ in range(files):
                name = str(len(texts))
                texts[name] = f"{name:>7}\n"
                drop_file(inbox / name, texts[name] * 1024, 64)  # 512 KB

        def all_delivered():
            return sorted(os.listdir(outbox)) == sorted(texts) and not os.listdir(inbox)

        # Three times the disk passes through, so history must go.
        flow.start()
        for _ in range(6):
            hand_over(96)
            until(all_delivered)
        first = server.api.call("POST", "/millrace/provenance", {"searchTerms": {"Filename": {"value": "0"}}})["events"]
        assert not first or not server.api.get(f"/provenance-events/{first[0]['eventId']}")["provenanceEvent"]["outputContentAvailable"]

        # The queue fills the disk, and the source leaves the rest where it is. The sink makes room.
        server.api.set_state("processors", flow.processors[1], "STOPPED")
        hand_over(250)
        until(lambda: "nearly full" in problems(server))
        assert os.listdir(inbox)
        flow.start()
        until(all_delivered)

        # Something else fills it to the last byte, and later lets go.
        server.api.call("DELETE", "/millrace/problems")
        with pytest.raises(OSError, match="No space"), (data / "other").open("wb", buffering=0) as other:
            while other.write(bytes(1 << 16)):
                pass
        hand_over(250)
        until(lambda: "space" in problems(server) or "nearly full" in problems(server) or all_delivered())
        (data / "other").unlink()
        until(all_delivered)
        assert all((outbox / name).read_text() == text * 65536 for name, text in texts.items())


@pytest.fixture
def server(tmp_path):
    """Beside the test's flow an ordinary one must still deliver, and the process must never have passed 512 MB."""
    with Millrace(tmp_path) as server:
        inbox, outbox = folder(server), folder(server)
        pipeline(server.api, "ordinary", [get(inbox), ("PutFile", {"Directory": str(outbox)}, "")]).start()
        yield server
        drop_file(inbox / "after", "still here")
        until((outbox / "after").exists)
        print("peak:", peak := megabytes(server.pid), "MB")
        assert peak < 512
    shutil.rmtree(server.data)  # pytest would keep its gigabytes


def held_back(server, connection):
    until(lambda: server.api.queued(connection) >= 9000)
    assert server.api.queued(connection) <= 13_000  # each of two tasks may finish a batch


def test_a_slow_sink_holds_its_source_back(server):
    stop = threading.Event()

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            stop.wait(0.2)
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as sink:
        threading.Thread(target=sink.serve_forever).start()
        try:
            flow = pipeline(server.api, "slow", [FLOOD, ("InvokeHTTP", {"HTTP URL": f"http://127.0.0.1:{sink.server_port}"}, "")])
            flow.start()
            until(lambda: server.api.taken_in(flow.processors[1]) > 10)
            held_back(server, flow.connections[0])
            server.api.remove_group(flow.group)
        finally:
            stop.set()
            sink.shutdown()


def test_a_dead_sink_holds_its_source_back_and_says_why(server):
    flow = pipeline(server.api, "dead", [FLOOD, ("InvokeHTTP", {"HTTP URL": f"http://127.0.0.1:{free_port()}"}, "")])
    sink = flow.processors[1]
    flow.configure(sink, autoTerminatedRelationships=["Original", "Response", "Retry", "No Retry"])
    retries = server.api.connect(flow.group, sink, "Failure", sink)
    flow.start()
    held_back(server, retries)
    held_back(server, flow.connections[0])
    assert "refused" in problems(server)
    server.api.set_state("processors", sink, "STOPPED")


def test_a_loop_whose_queues_are_full_keeps_turning(server):
    flow = pipeline(server.api, "loop", [FLOOD, ("UpdateAttribute", {"turn": "${turn:replaceNull(0):plus(1)}"}, "success"),
                                         ("RouteOnAttribute", {"again": "${turn:lt(20)}"}, "")], backPressureObjectThreshold=100)
    flow.configure(flow.processors[2], autoTerminatedRelationships=[])
    back = server.api.connect(flow.group, flow.processors[2], "again", flow.processors[1], backPressureObjectThreshold=100)
    finished = flow.rest(flow.processors[2], "unmatched")
    flow.start()
    held_back(server, finished)
    assert server.api.queued(back) + server.api.queued(flow.connections[1]) < 1000


def outcome(server, inbox, step):
    """Sends the inbox's file through a step. It returns the relationship that it took, or "" if it stays queued, with what was said of it."""
    flow = pipeline(server.api, step[0], [get(inbox), step])
    names = [r["name"] for r in server.api.get(f"/processors/{flow.processors[1]}")["component"]["relationships"]]
    flow.configure(flow.processors[1], autoTerminatedRelationships=[])
    ends = {name: flow.rest(flow.processors[1], name) for name in names}
    server.api.call("DELETE", "/millrace/problems")
    flow.start()
    until(lambda: any(map(server.api.queued, ends.values())) or flow.processors[1] in problems(server))
    server.api.set_state("processors", flow.processors[1], "STOPPED")
    return "+".join(sorted(name for name, queue in ends.items() if server.api.queued(queue))), problems(server)


CONVERT = ("ConvertRecord", {"Record Reader": "@json", "Record Writer": "@lines"}, "")
JSON_PATH = ("EvaluateJsonPath", {"Destination": "flowfile-attribute", "id": "$.id"}, "")


@pytest.mark.parametrize("step", [CONVERT, JSON_PATH, ("SplitJson", {"JsonPath Expression": "$.*"}, ""), ("FlattenJson", {}, "")], ids=lambda s: s[0])
def test_json_nested_100_000_deep_is_refused(server, step):
    drop_file((inbox := folder(server)) / "deep.json", '{"a":' * 100_000 + "1" + "}" * 100_000)
    taken, said = outcome(server, inbox, step)
    assert taken == "failure"
    assert "nesting is past the limit" in said or "nested more than" in said


def test_a_line_of_1_gb_is_streamed_or_refused(server):
    drop_file((inbox := folder(server)) / "line.txt", "x" * (1 << 20), 1024)
    expected = {("SplitText", "Line Split Count", "1"): "splits", ("ReplaceText", "Evaluation Mode", "Line-by-Line"): "failure",
                ("ConvertRecord", "Record Reader", "@csv"): "failure", ("EvaluateJsonPath", "id", "$.id"): "failure", ("RouteText", "x", "x"): ""}
    also = {"ConvertRecord": {"Record Writer": "@lines"}, "RouteText": {"Matching Strategy": "Contains"}}
    flow, ends = pipeline(server.api, "line", [get(inbox)]), {}
    for (name, key, value), relationship in expected.items():
        step = flow.processor(name, {key: value, **also.get(name, {})}, relationship)
        ends[step] = relationship and flow.rest(step, relationship)
        server.api.connect(flow.group, flow.processors[0], "success", step)
    flow.start()
    for processor, queue in ends.items():
        until(lambda p=processor, q=queue: server.api.queued(q) == 1 if q else p in problems(server))
    assert "memory" in problems(server)
    server.api.remove_group(flow.group)


def test_a_flowfile_with_100_000_attributes_goes_through(server):
    drop_file((inbox := folder(server)) / "words.txt", " ".join(f"w{n}" for n in range(99_990)))
    outbox = folder(server)
    pipeline(server.api, "wide", [
        get(inbox), ("ExtractText", {"Enable repeating capture group": "true", "Include Capture Group 0": "false", "word": r"(\w+)"}, "matched"),
        ("DuplicateFlowFile", {"Number of Copies": "200"}, "success"), *[("UpdateAttribute", {f"step{n}": "${word.99990}"}, "success") for n in range(15)],
        ("AttributesToJSON", {"Destination": "flowfile-content", "Attributes List": "step14"}, "success"),
        ("UpdateAttribute", {"filename": "${uuid}"}, "success"), ("PutFile", {"Directory": str(outbox)}, "")]).start()
    until(lambda: len(list(outbox.glob("[!.]*"))) == 201)
    assert {file.read_text() for file in outbox.glob("[!.]*")} == {'{"step14":"w99989"}'}


def test_a_queue_of_heavy_attributes_goes_to_disk(server):
    """Together they take 1 GB, and eight people look at them at once."""
    weigh = ("UpdateAttribute", {"heavy": "${uuid:repeat(7500)}"}, "success")
    flow = pipeline(server.api, "heavy", [FLOOD, weigh, ("RouteOnAttribute", {"whole": "${heavy:equals(${uuid:repeat(7500)})}"}, "")],
                    backPressureObjectThreshold=4000)
    flow.configure(flow.processors[2], autoTerminatedRelationships=["whole"])
    changed = flow.rest(flow.processors[2], "unmatched")
    for processor in flow.processors[:2]:
        server.api.set_state("processors", processor, "RUNNING")
    until(lambda: server.api.queued(flow.connections[1]) >= 4000)
    looks = [f"/millrace/queues/{flow.connections[1]}?limit=1000", f"/provenance-events/latest/{flow.processors[1]}?limit=1000"]
    with ThreadPoolExecutor(8) as readers:
        assert all(size > 1 << 20 for size in readers.map(lambda path: len(server.api.raw("GET", path)), looks * 4))
    for processor, state in zip(flow.processors, ["STOPPED", "STOPPED", "RUNNING"], strict=True):
        server.api.set_state("processors", processor, state)
    until(lambda: server.api.queued(flow.connections[1]) == 0)
    assert server.api.queued(changed) == 0


def test_a_client_that_sends_all_of_a_huge_body_first_still_gets_the_refusal(server):
    with pytest.raises(ApiError, match="larger than 16 MB"):
        server.api.call("POST", "/millrace/provenance", {"text": "x" * (40 << 20)})
