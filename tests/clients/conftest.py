"""Starts the real binary for clients that know nothing of Millrace. `make test-clients` builds it and runs these tests."""
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from nifi_api import Api, wait_until

ROOT = Path(__file__).parents[2]
BINARY = ROOT / "bin/millrace"


@dataclass
class Server:
    url: str
    pid: int
    token: str
    certificate: Path
    user: str = "ops"
    password: str = "a password; 100% made up"

    @property
    def api(self) -> Api:
        return Api(self.url, self.token)


@pytest.fixture(scope="module")
def server(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """A fresh server for each module, over HTTPS unless the module sets SCHEME. It must log no fault of its own, and stop cleanly."""
    home = tmp_path_factory.mktemp("server")
    env = {name: value for name, value in os.environ.items() if not name.startswith("MILLRACE_")}
    env |= {"MILLRACE_DATA": str(home / "data"), "TZ": "UTC"}
    subprocess.run([BINARY, "passwd", "--user", Server.user], input=Server.password, env=env, text=True, check=True)
    token = subprocess.check_output([BINARY, "token"], env=env, text=True).strip()
    log, listen = home / "log", getattr(request.module, "SCHEME", "https") + "://127.0.0.1:0"

    def urls() -> list[str]:
        return re.findall(r"Millrace is at (\S+)/nifi", log.read_text(errors="replace"))

    with log.open("w") as out, subprocess.Popen([BINARY, "serve", "--listen", listen], env=env, cwd=home, stdout=out, stderr=out) as process:
        try:
            assert wait_until(urls, 30), log.read_text()
            yield Server(urls()[0], process.pid, token, home / "data/tls/certificate.pem")
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not re.findall(r".*/nifi-api/\S* failed: .*|goroutine \d+ \[running\].*", log.read_text(errors="replace"))
