"""Under Apache Storm, the Freshet bolt against a Java bolt that sends one request per tuple."""

import argparse
import json
import select
import statistics
import subprocess
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
from harness import BIN, ROOT

targets = ["freshet"]

MAPPINGS = {"properties": {"n": {"type": "long"}, "serial": {"type": "keyword"}}}


@dataclass(frozen=True)
class Cluster:
    """Storm's LocalCluster. tests/interop/storm/java/Job.java describes its jobs."""

    process: subprocess.Popen[str]
    log: Path

    def submit(self, job: Mapping[str, object]) -> None:
        print(json.dumps(job, default=str), file=self.process.stdin, flush=True)

    def result(self) -> Any:
        assert self.process.stdout is not None
        ready, _, _ = select.select([self.process.stdout], [], [], harness.DEADLINE_SECONDS)
        if ready and (line := self.process.stdout.readline()):
            return json.loads(line)
        raise harness.BenchmarkError(f"Storm gave no result:\n{self.log.read_text()[-6000:]}")

    def run(self, job: Mapping[str, object]) -> Any:
        self.submit(job)
        return self.result()


@contextmanager
def local_cluster(url: str, java_options: Sequence[str] = ()) -> Iterator[Cluster]:
    """Its children find the server in ES_URL, and have a state directory that goes with it."""
    with tempfile.TemporaryDirectory(prefix="freshet-storm-") as folder:
        log = Path(folder, "log")
        variables = ["env", f"ES_URL={url}", f"XDG_STATE_HOME={folder}"]
        variables += [f"STORM_TEST_TIMEOUT_MS={harness.DEADLINE_SECONDS * 1000}"]  # for its start
        options = ["-Xmx768m", f"-Djava.io.tmpdir={folder}", "-Dhttp.maxConnections=64"]
        java = ["java", *options, *java_options, "Cluster", folder]
        with (
            log.open("w") as errors,
            subprocess.Popen(
                [ROOT / "scripts/with-storm", *variables, *java],
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as process,
        ):
            try:
                yield Cluster(process, log)
            finally:
                process.kill()


def request(url: str, method: str, path: str, body: object = None) -> Any:
    with harness.connect(url) as server:
        return harness.call(server, method, path, body)


@contextmanager
def new_index(url: str, mappings: object) -> Iterator[str]:
    name = f"freshet-storm-{uuid.uuid4().hex}"
    request(url, "PUT", f"/{name}", {"settings": {"number_of_replicas": 0}, "mappings": mappings})
    try:
        yield name
    finally:
        request(url, "DELETE", f"/{name}")


def count_documents(url: str, index: str) -> int:
    request(url, "POST", f"/{index}/_refresh")
    return int(request(url, "GET", f"/{index}/_count")["count"])


def freshet_bolt(pipeline: Path) -> list[str | Path]:
    return [BIN / "freshet", "storm-bolt", pipeline]


@dataclass(frozen=True)
class Setting:
    freshet: bool
    tasks: int
    spout_pending: int

    def __str__(self) -> str:
        bolt = "Freshet" if self.freshet else "One request per tuple"
        return f"{bolt} | {self.tasks} | {self.spout_pending:,}"

    def rate(self, cluster: Cluster, url: str, seconds: float) -> float:
        pipeline = ROOT / "examples/storm/resources/indexer.yaml"
        conf = {
            "topology.max.spout.pending": self.spout_pending,
            "topology.shellbolt.max.pending": 2000,
            "topology.stats.sample.rate": 0.001,
            "topology.disable.loadaware.messaging": True,
        }
        bolt = {"command": freshet_bolt(pipeline)} if self.freshet else {"url": url}
        with new_index(url, MAPPINGS) as index:
            job = {"index": index, "milliseconds": int(seconds * 1000), "tasks": self.tasks}
            result = cluster.run({**job, **bolt, "conf": conf})
            if (found := count_documents(url, index)) != result["acked"]:
                raise harness.BenchmarkError(f"{result['acked']} were acked, but {found} indexed")
        return float(result["acked"] / result["seconds"])


CANDIDATES = [
    Setting(freshet=True, tasks=1, spout_pending=5_000),
    Setting(freshet=True, tasks=1, spout_pending=30_000),
    Setting(freshet=False, tasks=1, spout_pending=100),
    Setting(freshet=False, tasks=8, spout_pending=500),
    Setting(freshet=False, tasks=32, spout_pending=2_000),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=4, help="for which each run emits")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each bolt at its best")


def run(args: argparse.Namespace) -> None:
    if args.seconds <= 0 or args.rounds < 1:
        raise harness.BenchmarkError("--seconds and --rounds must be positive")
    url = harness.server_url("storm")
    with local_cluster(url) as cluster:
        for warm_up in CANDIDATES[1], CANDIDATES[3]:
            warm_up.rate(cluster, url, args.seconds * 2)
        print("| Bolt | Tasks | topology.max.spout.pending | Tuples/s |\n|---|---|---|---|")
        tried = {}
        for setting in CANDIDATES:
            tried[setting] = setting.rate(cluster, url, args.seconds)
            print(f"| {setting} | {tried[setting]:,.0f} |", flush=True)

        ranked = sorted(tried, key=tried.__getitem__, reverse=True)
        best = [next(one for one in ranked if one.freshet == ours) for ours in (True, False)]
        rounds = [
            [setting.rate(cluster, url, args.seconds) for setting in best]
            for _ in range(args.rounds)
        ]
    print(f"\nEach at its best, median of {args.rounds} alternated rounds:\n")
    print("| Bolt | Tasks | topology.max.spout.pending | Tuples/s |\n|---|---|---|---|")
    for setting, rates in zip(best, zip(*rounds, strict=True), strict=True):
        print(f"| {setting} | {statistics.median(rates):,.0f} |")
    ratios = [ours / theirs for ours, theirs in rounds]
    print(f"\nFreshet / one request per tuple: {harness.spread(ratios)}")
