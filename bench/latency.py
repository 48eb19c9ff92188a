"""Latency over three hops at 1,000 tuples/s against raw ZeroMQ, and the cost of being idle."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import harness
import rows
import usage
from harness import BIN, Sample
from rows import Row

targets = ["hops", "idle", "freshet", "null_sink"]

RATE = 1000
WARM_UP_TUPLES = 200
SETTLING_SECONDS = 2
IDLE_SPANS = 3
RAW = "ZeroMQ"
FRESHET = "Freshet, acked"


def percentiles(sample: Sample, tuples: int) -> list[float]:
    """Of the latencies in a run of bench/latency/hops.cpp, in microseconds, from p1 to p99."""
    trips = [[int(stamp) for stamp in line.split()] for line in sample.output.splitlines()]
    sent = [start for start, _ in trips]
    if len(sent) != WARM_UP_TUPLES + tuples or sent != sorted(set(sent)):
        raise harness.BenchmarkError("tuples were lost, repeated or reordered")
    rate = (tuples - 1) / (sent[-1] - sent[WARM_UP_TUPLES]) * 1e9
    if abs(rate / RATE - 1) > 0.05:
        raise harness.BenchmarkError(f"the sender ran at {rate:.0f} tuples/s, not {RATE}")
    return statistics.quantiles([(end - start) / 1e3 for start, end in trips[-tuples:]], n=100)


def compare_latency(tuples: int, rounds: int) -> None:
    runs = {
        name: partial(harness.measure, [BIN / "hops", way, str(WARM_UP_TUPLES + tuples)])
        for name, way in {RAW: "raw", FRESHET: "freshet"}.items()
    }
    samples = harness.alternate(runs, rounds)
    print(f"{tuples:,} tuples at {RATE:,} a second, {rounds} alternated rounds\n")
    print("| Program | p50, µs, median (range) | p99, µs | CPU seconds | Peak RSS, MiB |")
    print("|---|---|---|---|---|")
    p99 = {}
    for name, taken in samples.items():
        found = [percentiles(sample, tuples) for sample in taken]
        p50, p99[name] = ([each[rank - 1] for each in found] for rank in (50, 99))
        cpu = statistics.median(sample.cpu_seconds for sample in taken)
        peak = max(sample.peak_mib for sample in taken)
        spreads = f"{harness.spread(p50)} | {harness.spread(p99[name])}"
        print(f"| {name} | {spreads} | {cpu:.2f} | {peak:.1f} |")
    print()
    rows.report(Row.LATENCY, [a / b for a, b in zip(p99[FRESHET], p99[RAW], strict=True)])


@contextmanager
def running(command: harness.Command, records: int) -> Iterator[int]:
    """Gives the id of a topology's process, which must stop when told and have read `records`."""
    with tempfile.TemporaryDirectory() as state, tempfile.TemporaryFile("w+") as log:
        flags = ["--state-dir", state, "--json"]
        with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, stderr=log) as process:
            try:
                time.sleep(SETTLING_SECONDS)
                early = process.poll() is not None
                if not early:
                    yield process.pid
                    early = process.poll() is not None
                process.terminate()
                report, _ = process.communicate(timeout=60)
            finally:
                process.kill()
        if early or process.returncode != 0 or json.loads(report)["read"] != records:
            log.seek(0)
            raise harness.BenchmarkError(f"{command[0]} did not idle: {report!r}\n{log.read()}")


def shares_of_a_core(process: int, seconds: float) -> list[float]:
    """In percent, over successive spans."""

    def share() -> float:
        start, before = time.monotonic(), usage.cpu_seconds(process)
        time.sleep(seconds)
        return 100 * (usage.cpu_seconds(process) - before) / (time.monotonic() - start)

    return [share() for _ in range(IDLE_SPANS)]


def idle_spout(seconds: float) -> Sequence[float]:
    with running([BIN / "idle"], records=1) as process:
        return shares_of_a_core(process, seconds)


def quiet_file(seconds: float) -> Sequence[float]:
    """A line before the quiet spans and one after them show that the file was being followed."""
    with harness.null_sink() as sink, tempfile.TemporaryDirectory() as folder:
        file, pipeline = Path(folder, "quiet.ndjson"), Path(folder, "quiet.yaml")
        settings = {
            "name": "quiet",
            "elasticsearch": {"nodes": sink.url},
            "source": {"type": "file", "path": str(file)},
            "sink": {"type": "index", "index": "bench"},
        }
        pipeline.write_text(json.dumps(settings))
        with file.open("w") as lines:
            print('{"line":1}', file=lines, flush=True)
            with running([BIN / "freshet", "run", pipeline], records=2) as process:
                shares = shares_of_a_core(process, seconds)
                print('{"line":2}', file=lines, flush=True)
                time.sleep(SETTLING_SECONDS)
        if (received := sink.documents_received()) != 2:
            raise harness.BenchmarkError(f"of 2 documents, the sink received {received}")
    return shares


def measure_idling(seconds: float) -> None:
    ways: dict[str, Callable[[float], Sequence[float]]] = {
        "A spout that returns `Next::idle`, and two bolts, on three threads": idle_spout,
        "`freshet run`, following a quiet file": quiet_file,
    }
    shares = {name: way(seconds) for name, way in ways.items()}
    print("\n| Idle topology | Percent of one core, median (range) |\n|---|---|")
    for name, found in shares.items():
        print(f"| {name} | {harness.spread(found)} |")
    print()
    rows.report(Row.IDLE, max(shares.values(), key=statistics.median))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuples", type=int, default=2500, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=7, help="timed runs of each program")
    parser.add_argument(
        "--idle-seconds", type=float, default=4, help=f"in each of {IDLE_SPANS} spans"
    )


def run(args: argparse.Namespace) -> None:
    if args.tuples < 100 or args.rounds < 1 or args.idle_seconds <= 0:
        raise harness.BenchmarkError("--tuples must be at least 100, and the others positive")
    compare_latency(args.tuples, args.rounds)
    measure_idling(args.idle_seconds)
