#!/usr/bin/env python3
"""Runs Apache NiFi 2.3.0 from Maven Central on 127.0.0.1, over plain HTTP, to compare Millrace with.

  nifi_peer.py start DIR [--port 18080] [--sync] [--set KEY=VALUE]    install into DIR if needed, start, and print the process id
  nifi_peer.py stop DIR

It needs Maven, and Java 21 or later in JAVA_HOME or under /usr/lib/jvm. It has the standard processors, the record readers and
writers, the database pools, the lookups and the caches, but not Jolt or Excel. Settings are NiFi's defaults;
--sync makes NiFi flush its repositories to disk, which Millrace always does.
"""
import argparse
import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

from nifi_api import Api, ApiError, wait_until

VERSION = "2.3.0"
JARS = ["framework-api", "nar-utils", "properties", "property-utils", "python-framework-api", "runtime", "server-api", "stateless-api"]
NARS = ["server", "jetty", "framework", "provenance-repository", "standard-services-api", "standard-shared", "record-serialization-services",
        "registry", "dbcp-service", "lookup-services", "distributed-cache-services", "http-context-map"]
LIBRARIES = (["org.apache.nifi:nifi-api:2.0.0", "ch.qos.logback:logback-classic:1.5.17", "ch.qos.logback:logback-core:1.5.17"]
             + [f"org.slf4j:{a}:2.0.17" for a in ("slf4j-api", "log4j-over-slf4j", "jcl-over-slf4j", "jul-to-slf4j")]
             + [f"org.apache.nifi:nifi-{a}:{VERSION}" for a in JARS] + [f"org.apache.nifi:nifi-{a}-nar:{VERSION}:nar" for a in NARS])
PROCESSORS = [f"org.apache.nifi:nifi-{a}:{VERSION}" for a in ("standard-processors", "update-attribute-processor")]

PROPERTIES = """nifi.web.http.host=127.0.0.1
nifi.web.http.port={port}
nifi.web.jetty.working.directory=./work/jetty
nifi.flow.configuration.file=./conf/flow.json.gz
nifi.sensitive.props.key=only-for-local-comparison
nifi.sensitive.props.algorithm=NIFI_PBKDF2_AES_GCM_256
nifi.nar.library.directory=./lib
nifi.nar.library.autoload.directory=./extensions
nifi.nar.working.directory=./work/nar
nifi.database.directory=./database_repository
nifi.state.management.configuration.file=./conf/state-management.xml
nifi.state.management.provider.local=local
nifi.remote.input.host=127.0.0.1
nifi.remote.input.http.enabled=true
nifi.remote.input.secure=false
nifi.flowcontroller.graceful.shutdown.period=10 sec
nifi.flowservice.writedelay.interval=500 ms
nifi.bored.yield.duration=10 millis
nifi.queue.swap.threshold=20000
nifi.flowfile.repository.directory=./flowfile_repository
nifi.flowfile.repository.checkpoint.interval=20 secs
nifi.flowfile.repository.always.sync={sync}
nifi.content.repository.directory.default=./content_repository
nifi.content.claim.max.appendable.size=50 KB
nifi.content.repository.archive.enabled=true
nifi.content.repository.archive.max.retention.period=3 hours
nifi.content.repository.archive.max.usage.percentage=90%
nifi.content.repository.always.sync={sync}
nifi.provenance.repository.implementation=org.apache.nifi.provenance.WriteAheadProvenanceRepository
nifi.provenance.repository.directory.default=./provenance_repository
nifi.provenance.repository.max.storage.time=30 days
nifi.provenance.repository.max.storage.size=10 GB
nifi.provenance.repository.rollover.time=10 mins
nifi.provenance.repository.rollover.size=100 MB
nifi.provenance.repository.query.threads=2
nifi.provenance.repository.index.threads=2
nifi.provenance.repository.compress.on.rollover=true
nifi.provenance.repository.indexed.fields=EventType, FlowFileUUID, Filename, ProcessorID, Relationship
nifi.provenance.repository.index.shard.size=500 MB
nifi.provenance.repository.max.attribute.length=65536
"""
STATE = """<stateManagement><local-provider><id>local</id>
<class>org.apache.nifi.controller.state.providers.local.WriteAheadLocalStateProvider</class>
<property name="Directory">./state</property></local-provider></stateManagement>"""
LOGGING = """<configuration><appender name="out" class="ch.qos.logback.core.ConsoleAppender">
<encoder><pattern>%date %level %logger{30} %msg%n</pattern></encoder></appender>
<root level="WARN"><appender-ref ref="out"/></root></configuration>"""


def download(coordinates: list[str], target: Path, transitive: bool) -> None:
    def dependency(coordinate: str) -> str:
        tags = zip(("groupId", "artifactId", "version", "type"), coordinate.split(":"), strict=False)
        alone = "" if transitive else "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
        return "<dependency>" + "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags) + alone + "</dependency>"

    pom = target.parent / "pom.xml"
    pom.write_text("<project><modelVersion>4.0.0</modelVersion><groupId>peer</groupId><artifactId>peer</artifactId><version>1</version>"
                   f"<dependencies>{''.join(map(dependency, coordinates))}</dependencies></project>")
    subprocess.run(["mvn", "-B", "-q", "-f", pom, "dependency:copy-dependencies", "-DincludeScope=runtime",
                    f"-DoutputDirectory={target}"], check=True, stdout=sys.stderr)


def install(home: Path) -> None:
    """The processors come as plain jars, so they are wrapped in a NAR, less the jars that its parents supply."""
    download(LIBRARIES, home / "lib", transitive=False)
    download(PROCESSORS, home / "processors", transitive=True)
    supplied = [jar.name for jar in (home / "lib").glob("*.jar")]
    for parent in ("standard-shared", "standard-services-api"):
        supplied += [Path(n).name for n in zipfile.ZipFile(home / f"lib/nifi-{parent}-nar-{VERSION}.nar").namelist()]
    artifacts = {re.sub(r"-\d.*", "", name) for name in supplied}
    with zipfile.ZipFile(home / "lib/standard.nar", "w") as nar:
        for folder in ("", "docs/", "bundled-dependencies/"):
            nar.writestr("META-INF/" + folder, "")
        nar.writestr("META-INF/docs/extension-manifest.xml", "<extensionManifest><extensions/></extensionManifest>")
        nar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\n" + "".join(
            f"Nar-{prefix}Group: org.apache.nifi\nNar-{prefix}Id: {name}\nNar-{prefix}Version: {VERSION}\n"
            for prefix, name in (("", "nifi-standard-nar"), ("Dependency-", "nifi-standard-shared-nar"))))
        for jar in (home / "processors").glob("*.jar"):
            if re.sub(r"-\d.*", "", jar.name) not in artifacts:
                nar.write(jar, "META-INF/bundled-dependencies/" + jar.name)


def java() -> Path:
    homes = [Path(os.environ.get("JAVA_HOME", "/none")), *Path("/usr/lib/jvm").glob("*")]
    for release in (home / "release" for home in homes):
        if release.exists() and int(re.findall(r'JAVA_VERSION="(\d+)', release.read_text())[0]) >= 21:
            return release.parent / "bin/java"
    sys.exit("NiFi needs Java 21 or later: set JAVA_HOME")


def start(home: Path, port: int, sync: bool, settings: list[str]) -> None:
    for folder in ("conf", "extensions"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    if not (home / "lib/standard.nar").exists():
        install(home)
    (home / "conf/nifi.properties").write_text(PROPERTIES.format(port=port, sync=str(sync).lower()) + "\n".join(settings))
    (home / "conf/state-management.xml").write_text(STATE)
    (home / "conf/logback.xml").write_text(LOGGING)
    began = time.monotonic()
    server = subprocess.Popen(
        [java(), "-Xms1g", "-Xmx1g", "-cp", "conf:lib/*", "-Duser.timezone=UTC", "-Djava.net.preferIPv4Stack=true",
         f"-Dorg.apache.nifi.management.server.address=127.0.0.1:{port + 1}", "-Dnifi.properties.file.path=conf/nifi.properties",
         "org.apache.nifi.NiFi"], cwd=home, stdout=(home / "nifi.log").open("w"), stderr=subprocess.STDOUT, start_new_session=True)
    (home / "pid").write_text(str(server.pid))

    def answers() -> bool:
        if server.poll() is not None:
            sys.exit(f"NiFi ended: see {home}/nifi.log")
        try:
            return bool(Api(f"http://127.0.0.1:{port}", "").get("/flow/status"))
        except (ApiError, OSError):
            return False

    if not wait_until(answers, 300):
        sys.exit(f"NiFi did not answer: see {home}/nifi.log")
    print(f"http://127.0.0.1:{port}/nifi is up after {time.monotonic() - began:.1f} s", file=sys.stderr)
    print(server.pid)


def stop(home: Path) -> None:
    pid = int((home / "pid").read_text())
    os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not Path(f"/proc/{pid}/cwd").exists(), 60)
    (home / "pid").unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument("dir", type=Path)
    parser.add_argument("--port", type=int, default=18080)
    parser.add_argument("--sync", action="store_true")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a further line for nifi.properties")
    args = parser.parse_args()
    if args.action == "start":
        start(args.dir.resolve(), args.port, args.sync, args.set)
    else:
        stop(args.dir.resolve())
