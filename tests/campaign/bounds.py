"""`freshet load` keeps its memory and descriptors through a long run, and obeys SIGTERM."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import harness
import usage

from .link import HOST, Link

MEMORY_LIMIT_MIB = 128
STOP_LIMIT_SECONDS = 40
# A phase is flat if its last quarter is no further above its second than this.
DRIFT_MIB = 4
DRIFT_DESCRIPTORS = 4

BLOCK_RECORDS = 2000
BLOCKS_A_SECOND = 25
# Each block has new ids, and a tenth of its records are for ids that every block has.
BLOCK = "".join(
    json.dumps({"id": f"@-{n}" if n % 10 else f"hot-{n % 300}", "block": "@", "text": "x" * 210})
    + "\n"
    for n in range(BLOCK_RECORDS)
).encode()

type Outage = Callable[[Link], AbstractContextManager[None]]
OUTAGES: dict[str, Outage] = {"refusing": Link.refusing, "silent": Link.silent}


@dataclass(frozen=True)
class Use:
    mib: float
    peak_mib: float
    descriptors: int


class Load:
    """A load of paced records from standard input, whose link to the server can be cut."""

    def __init__(self, process: subprocess.Popen[bytes], link: Link) -> None:
        self.process = process
        self.link = link
        self.records = 0
        self._enough = threading.Event()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def use(self) -> Use:
        if self.process.poll() is not None:
            raise harness.BenchmarkError(f"the load ended with status {self.process.returncode}")
        folder = Path(f"/proc/{self.process.pid}")
        kib = dict(re.findall(r"(Vm\w+):\s*(\d+)", (folder / "status").read_text()))
        descriptors = len(list((folder / "fd").iterdir()))
        return Use(int(kib["VmRSS"]) / 1024, int(kib["VmHWM"]) / 1024, descriptors)

    def finish(self) -> dict[str, int]:
        """Ends the input, and returns the report."""
        self._enough.set()
        self._feeder.join(timeout=60)
        return dict(json.loads(self.process.communicate(timeout=60)[0]))

    def _feed(self) -> None:
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):
            while not self._enough.wait(1 / BLOCKS_A_SECOND):
                self.process.stdin.write(BLOCK.replace(b"@", b"%d" % self.records))
                self.records += BLOCK_RECORDS


@contextmanager
def running_load(sink: harness.NullSink) -> Iterator[Load]:
    with Link(urlsplit(sink.url).port or 0) as link, tempfile.TemporaryDirectory() as state:
        flags = ["--index=bounds", "--id-field=id", f"--url=http://{HOST}:{link.port}", "--json"]
        process = subprocess.Popen(
            [harness.BIN / "freshet", "load", "-", *flags, "--state-dir", state, "--log-level=off"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        try:
            yield Load(process, link)
        finally:
            process.kill()
            process.wait()


def stop_during_outages(sink: harness.NullSink) -> Iterator[str]:
    for name, outage in OUTAGES.items():
        with running_load(sink) as load:
            before = sink.documents_received()
            while sink.documents_received() < before + 50 * BLOCK_RECORDS:
                load.use()
                time.sleep(1)
            with outage(load.link):
                time.sleep(15)
                start = time.monotonic()
                load.process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    load.process.wait(STOP_LIMIT_SECONDS)
                status, seconds = load.process.returncode, time.monotonic() - start
        print(f"SIGTERM with a {name} server: status {status} after {seconds:.1f} s", flush=True)
        if status != 1:
            yield f"SIGTERM with a {name} server did not give status 1 in time"


def watch(load: Load, phase: str, seconds: float) -> Iterator[str]:
    samples, records = [], load.records
    for _ in range(120):
        time.sleep(seconds / 120)
        samples.append(load.use())
    quarters = [samples[start : start + 30] for start in range(0, 120, 30)]
    mib = [statistics.median(use.mib for use in quarter) for quarter in quarters]
    descriptors = [max(use.descriptors for use in quarter) for quarter in quarters]
    peak = samples[-1].peak_mib
    print(
        f"| {phase} | {seconds / 60:g} | {load.records - records:,} "
        f"| {', '.join(f'{each:.1f}' for each in mib)} | {peak:.1f} "
        f"| {', '.join(map(str, descriptors))} |",
        flush=True,
    )
    if peak > MEMORY_LIMIT_MIB:
        yield f"{phase}: memory passed {MEMORY_LIMIT_MIB} MiB"
    if mib[3] > mib[1] + DRIFT_MIB:
        yield f"{phase}: memory grows"
    if descriptors[3] > descriptors[1] + DRIFT_DESCRIPTORS:
        yield f"{phase}: descriptors grow"


def long_run(sink: harness.NullSink, load_seconds: float, outage_seconds: float) -> Iterator[str]:
    print("| Phase | Minutes | Records | RSS by quarter, MiB | Peak so far | Descriptors |")
    print("|---|---|---|---|---|---|", flush=True)
    before, start = sink.documents_received(), time.monotonic()
    with running_load(sink) as load:
        phases: list[tuple[str, AbstractContextManager[None], float]] = [
            ("load", nullcontext(), load_seconds / 2),
            *((name, cut(load.link), outage_seconds / 2) for name, cut in OUTAGES.items()),
            ("load again", nullcontext(), load_seconds / 2),
        ]
        for phase, condition, seconds in phases:
            with condition:
                yield from watch(load, phase, seconds)
        share = usage.cpu_seconds(load.process.pid) / (time.monotonic() - start)
        report = load.finish()
    received = sink.documents_received() - before
    print(f"{load.records:,} records on {share:.1%} of a core; the sink received {received:,}")
    accounted = report["indexed"] + report["skipped"]
    if not load.records == report["read"] == accounted or received < report["indexed"]:
        yield f"the report does not match: {report}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--load-minutes", type=float, default=60, help="time under load")
    parser.add_argument("--outage-minutes", type=float, default=10, help="the outage in its middle")


def run(args: argparse.Namespace) -> list[str]:
    """Returns what is wrong."""
    with harness.null_sink() as sink:
        problems = list(long_run(sink, args.load_minutes * 60, args.outage_minutes * 60))
        return problems + list(stop_during_outages(sink))
