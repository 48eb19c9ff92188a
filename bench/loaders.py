"""`freshet load` against the floor and three other loaders, all into the null sink."""

import argparse
import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import harness
import load
import rows
from harness import Sample
from load import Job

targets = load.targets

FILES = Path(__file__).with_suffix("")
CORES = os.process_cpu_count() or 1
CHECKED_DOCUMENTS = 20_000


class Setting(NamedTuple):
    workers: int
    batch: int
    """Documents in a request."""


def bulk_indexer(home: Path, setting: Setting, job: Job) -> Sample:
    item_bytes = job.file.stat().st_size // job.documents + len('{"index":{"_id":""}}') + 15
    flags = [f"-workers={setting.workers}", f"-flush-bytes={setting.batch * item_bytes}"]
    return job.measure([home / "bulk_indexer", *flags, job.file, job.sink.url])


def bulk_helper(home: Path, setting: Setting, job: Job) -> Sample:
    program = [home / "bin/python", FILES / "bulk_helper.py"]
    return job.measure([*program, job.file, job.sink.url, *map(str, setting)]).self_timed()


def await_documents(sink: harness.NullSink, total: int, daemon: Future[Sample]) -> None:
    """Returns when the sink has that many, or has had no more for ten seconds."""
    received, deadline = -1, 0.0
    while (now := sink.documents_received()) < total and not wait([daemon], timeout=0.01).done:
        if now != received:
            received, deadline = now, time.monotonic() + 10
        elif time.monotonic() > deadline:
            return


def rsyslog(home: Path, setting: Setting, job: Job) -> Sample:
    """A daemon never ends, so its time runs until the sink has every document."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        config, pid, log = (Path(folder, name) for name in ("rsyslog.conf", "pid", "log"))
        names = {"folder": folder, "file": job.file, "port": urlsplit(job.sink.url).port}
        config.write_text(harness.filled_in(FILES / config.name, **names, **setting._asdict()))
        modules = next(home.glob("usr/lib/*/rsyslog"))
        command: harness.Command = [
            *(home / "usr/sbin/rsyslogd", "-n", "-f", config, "-i", pid, "-M", f"{modules}/")
        ]

        before = job.sink.documents_received()
        start = time.perf_counter()
        daemon = threads.submit(harness.measure, command)
        try:
            await_documents(job.sink, before + job.documents, daemon)
            seconds = time.perf_counter() - start
        finally:
            if not daemon.done():
                os.kill(int(pid.read_text()), signal.SIGTERM)
        sample = daemon.result()
        if (received := job.sink.documents_received() - before) != job.documents:
            raise harness.BenchmarkError(
                f"rsyslog sent {received} of {job.documents} documents:\n{log.read_text()}"
            )
    return replace(sample, seconds=seconds)


@dataclass(frozen=True)
class Rival:
    name: str
    load: Callable[[Path, Setting, Job], Sample]
    slow: bool

    def tuned(self, home: Path, job: Job) -> Callable[[Job], Sample]:
        best = harness.fastest(self.name, lambda setting: self.load(home, setting, job), *SETTINGS)
        return partial(self.load, home, best)


RIVALS = {
    "go": Rival("go-elasticsearch", bulk_indexer, slow=False),
    "rsyslog": Rival("rsyslog", rsyslog, slow=True),
    "python": Rival("elasticsearch-py", bulk_helper, slow=True),
}
SETTINGS = [
    Setting(workers, batch) for workers in sorted({1, CORES}) for batch in (500, 2000, 8000)
]


def install(rival: str) -> Path:
    return Path(subprocess.check_output([FILES / "install", rival], text=True).strip())


def check_contents(programs: dict[str, Callable[[Job], Sample]], sink: harness.NullSink) -> None:
    with harness.generated_documents(CHECKED_DOCUMENTS) as file:
        expected = harness.applied_in_order(file, "bench")
        for name, program in programs.items():
            found = sink.documents_left_by(partial(program, Job(file, CHECKED_DOCUMENTS, sink)))
            harness.check_documents(name, found, expected)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--documents", type=int, default=2_000_000, help="in each timed run")
    parser.add_argument(
        "--slow-documents", type=int, default=150_000, help="for rsyslog and Python, and for tuning"
    )
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each program")
    parser.add_argument("--rivals", nargs="+", choices=RIVALS, default=[*RIVALS], help="to run")


def run(args: argparse.Namespace) -> None:
    if min(args.documents, args.slow_documents, args.rounds) < 1:
        raise harness.BenchmarkError("the numbers of documents and rounds must be at least 1")
    homes = {RIVALS[key]: install(key) for key in args.rivals}
    with (
        harness.null_sink() as sink,
        harness.generated_documents(args.documents) as large_file,
        harness.generated_documents(args.slow_documents) as small_file,
    ):
        large = Job(large_file, args.documents, sink)
        small = Job(small_file, args.slow_documents, sink)
        programs: dict[str, Callable[[Job], Sample]] = {"freshet": Job.freshet, "floor": Job.floor}
        jobs = dict.fromkeys(programs, large)
        for rival, home in homes.items():
            programs[rival.name] = rival.tuned(home, small)
            jobs[rival.name] = small if rival.slow else large
        check_contents(programs, sink)
        runs = {name: partial(program, jobs[name]) for name, program in programs.items()}
        samples = harness.alternate(runs, args.rounds)
    print(f"\n{args.rounds} alternated rounds")
    ratios = harness.print_race(samples, {name: job.documents for name, job in jobs.items()})
    rows.report(rows.Row.FLOOR, ratios["floor"])
    if len(homes) == len(RIVALS):
        closest = min((ratios[rival.name] for rival in homes), key=statistics.median)
        rows.report(rows.Row.LOADERS, closest)
