"""On a real server: `freshet load` against prebuilt bulks, and the bolt against single writes."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import harness
import load
import rows
from harness import BIN, Sample

from storm import new_index, request

targets = ["freshet", "index_tuples", "generate_documents"]

FILES = Path(__file__).with_suffix("")
SAMPLED_DOCUMENTS = 2000


class Bulks(NamedTuple):
    connections: int
    size: int


SETTINGS = [Bulks(1, 8000), *(Bulks(n, size) for n in (2, 4) for size in (2000, 8000))]


@dataclass(frozen=True)
class Job:
    """Each run gets a new index, ends with a refresh, and is checked."""

    url: str
    file: Path
    writes: int
    expected: harness.Documents

    def freshet(self) -> Sample:
        sample = self.checked("freshet", partial(load.freshet_load, [self.file], self.url))
        load.check_report(sample, self.writes)
        return sample

    def bulks(self, setting: Bulks) -> Sample:
        program: harness.Command = [sys.executable, FILES / "send_bulks.py", self.file, self.url]
        sample = self.checked(
            "prebuilt bulks", lambda index: harness.measure([*program, index, *map(str, setting)])
        )
        return sample.self_timed()

    def tuples(self, way: str) -> Sample:
        program: harness.Command = [BIN / "index_tuples", way, self.file, self.url]
        return self.checked(way, lambda index: load.measure_afresh([*program, index]))

    def checked(self, program: str, run: Callable[[str], Sample]) -> Sample:
        """Where ids repeat, every document is compared. Otherwise the count and a sample are."""
        step = 1 if len(self.expected) < self.writes else self.writes // SAMPLED_DOCUMENTS + 1
        expected = dict(list(self.expected.items())[::step])
        found = {}
        with new_index(self.url, {}) as index:
            sample = run(index)
            count = request(self.url, "GET", f"/{index}/_count")["count"]
            for keys in batched(expected, 10_000, strict=False):
                ids = {"ids": [key for _, key in keys]}
                documents = request(self.url, "POST", f"/{index}/_mget", ids)["docs"]
                for key, document in zip(keys, documents, strict=True):
                    found[key] = json.dumps(document.get("_source")).encode()
        if count != len(self.expected):
            raise harness.BenchmarkError(f"{program} left {count}, not {len(self.expected)}")
        harness.check_documents(program, found, expected)
        return sample


@contextmanager
def new_job(url: str, writes: int, zipf_ids: int = 0) -> Iterator[Job]:
    with harness.generated_documents(writes, zipf_ids=zipf_ids) as file:
        yield Job(url, file, writes, harness.applied_in_order(file, ""))


def warm_up(seconds: float, *runs: Callable[[], Sample]) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for run in runs:
            run()


def race_bulks(row: rows.Row, job: Job, setting: Bulks, rounds: int) -> None:
    bulks = partial(job.bulks, setting)
    samples = harness.alternate({"freshet load": job.freshet, "prebuilt bulks": bulks}, rounds)
    sent = statistics.median(json.loads(run.output)["indexed"] for run in samples["freshet load"])
    print(f"\n{len(job.expected):,} distinct ids, for which Freshet sent {sent:,.0f} writes")
    ratios = harness.print_race(samples, dict.fromkeys(samples, job.writes))
    rows.report(row, ratios["prebuilt bulks"])


def race_single_writes(job: Job, single: Job, warm_up_seconds: float, rounds: int) -> None:
    each = partial(single.tuples, "each")
    warm_up(warm_up_seconds, each)
    rivals = {"EsIndexBolt": partial(job.tuples, "bolt"), "one request per tuple": each}
    samples = harness.alternate(rivals, rounds)
    ratios = harness.print_race(
        samples, dict(zip(rivals, (job.writes, single.writes), strict=True))
    )
    rows.report(rows.Row.INDEX_BOLT, ratios["one request per tuple"])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parts = ["distinct", "zipf", "bolt"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="to run")
    parser.add_argument("--writes", type=int, default=150_000, help="in each timed run")
    parser.add_argument("--zipf-ids", type=int, default=100_000, help="from which ids are drawn")
    parser.add_argument("--single-writes", type=int, default=3000, help="sent one by one")
    parser.add_argument("--warm-up", type=float, default=25, help="seconds, for the server's JIT")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each side")
    parser.add_argument(
        "--bulks",
        type=int,
        nargs=2,
        metavar=("CONNECTIONS", "SIZE"),
        help="of the prebuilt bulks, in place of a search for the best",
    )


def run(args: argparse.Namespace) -> None:
    if min(args.writes, args.zipf_ids, args.single_writes, args.rounds, *(args.bulks or ())) < 1:
        raise harness.BenchmarkError("all numbers but --warm-up must be at least 1")
    url = harness.server_url("server")
    print(f"{args.rounds} alternated rounds; the server's own CPU time is not counted", flush=True)
    with new_job(url, args.writes) as job:
        warm_up(args.warm_up, partial(job.bulks, SETTINGS[-1]), job.freshet)
        if {"distinct", "zipf"} & {*args.parts}:
            best = (
                Bulks(*args.bulks)
                if args.bulks
                else harness.fastest("prebuilt bulks", job.bulks, *SETTINGS)
            )
            if "distinct" in args.parts:
                race_bulks(rows.Row.BULKS, job, best, args.rounds)
            if "zipf" in args.parts:
                with new_job(url, args.writes, args.zipf_ids) as skewed:
                    race_bulks(rows.Row.ZIPF, skewed, best, args.rounds)
        if "bolt" in args.parts:
            with new_job(url, args.single_writes) as single:
                race_single_writes(job, single, args.warm_up / 3, args.rounds)
