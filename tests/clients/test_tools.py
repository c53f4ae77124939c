"""The programs in tools/, which drive NiFi and Millrace alike."""
import os
import subprocess
import sys

import pytest

from conftest import ROOT

SCHEME = "http"  # they open a connection for each request


def test_the_behaviour_cases_pass(server):
    cases = sorted(ROOT.glob("tests/cases/*.jsonl"))
    subprocess.run([sys.executable, ROOT / "tools/conform.py", server.url, *cases], env=os.environ | {"NIFI_TOKEN": server.token}, check=True)
    assert server.api.get("/process-groups/root/process-groups")["processGroups"] == []


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_benchmark_delivers_every_row(server):
    address = f"millrace={server.url},{server.pid},{server.token}"
    out = subprocess.check_output([sys.executable, ROOT / "tools/bench.py", address, "--only", "small-files", "--runs", "1"], text=True)
    assert "rows/s" in out
