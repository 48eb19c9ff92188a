"""Percolate and lookup against one request per tuple, on a real server."""

import argparse
import json
import random
import statistics
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from pathlib import Path

import harness
from harness import BIN, Sample, call, connect

targets = ["queries"]

QUERIES = 1000
VOCABULARY = 5000
WORDS_PER_DOCUMENT = 10
# With as few ids as its rival, the lookup bolt would end while it and the server still warm up.
LOOKUP_SCALE = 10


@dataclass(frozen=True)
class Workload:
    name: str
    mappings: Mapping[str, object]
    stored: Mapping[str, object]
    lines: list[str]
    results: list[list[str]]
    """For each line, the JSON text of the results that it must give."""


def percolation(count: int) -> Workload:
    """One-word queries, of which a document matches about two."""
    chance = random.Random(1)
    texts = [chance.choices(range(VOCABULARY), k=WORDS_PER_DOCUMENT) for _ in range(count)]
    return Workload(
        "percolate",
        {"properties": {"query": {"type": "percolator"}, "text": {"type": "text"}}},
        {f"q{word}": {"query": {"term": {"text": f"w{word}"}}} for word in range(QUERIES)},
        [json.dumps({"text": " ".join(f"w{word}" for word in text)}) for text in texts],
        [[f'"q{word}"' for word in set(text) if word < QUERIES] for text in texts],
    )


def lookups(count: int) -> Workload:
    """No id repeats, so that each must be fetched. One in ten has no document."""
    ids = [f"c{number}" for number in range(count)]
    stored = {
        key: {"name": f"Customer {key}", "city": f"City {number % 97}", "credit": number}
        for number, key in enumerate(ids)
        if number % 10 != 0
    }
    random.Random(1).shuffle(ids)
    results = [[json.dumps(stored[key])] if key in stored else [] for key in ids]
    return Workload("lookup", {}, stored, ids, results)


@contextmanager
def filled_index(url: str, workload: Workload) -> Iterator[str]:
    index = f"freshet-bench-{uuid.uuid4().hex}"
    try:
        with connect(url) as server:
            call(server, "PUT", f"/{index}", {"mappings": {"dynamic": False, **workload.mappings}})
            for part in batched(workload.stored.items(), 10_000, strict=False):
                lines = (f'{{"index":{{"_id":"{key}"}}}}\n{json.dumps(doc)}\n' for key, doc in part)
                call(server, "POST", f"/{index}/_bulk", "".join(lines))
            call(server, "POST", f"/{index}/_refresh")
        yield index
    finally:
        with connect(url) as server:
            call(server, "DELETE", f"/{index}?ignore_unavailable=true")


def compare(url: str, workload: Workload, rival_tuples: int, rounds: int) -> None:
    """The bolt gets all the lines, and its rival the first `rival_tuples`."""
    sizes = {"each": rival_tuples, "bolt": len(workload.lines)}
    with filled_index(url, workload) as index, tempfile.TemporaryDirectory() as folder:

        def measure(way: str) -> Sample:
            file = Path(folder, "lines")
            file.write_text("\n".join(workload.lines[: sizes[way]]))
            results = list(chain.from_iterable(workload.results[: sizes[way]]))
            expected = {"results": len(results), "bytes": sum(map(len, results))}
            job = [workload.name, way, url, index]
            sample = harness.measure([BIN / "queries", *job, file, folder])
            if json.loads(sample.output) != expected:
                raise harness.BenchmarkError(f"{way} gave {sample.output.strip()}, not {expected}")
            return sample

        samples = harness.alternate({way: partial(measure, way) for way in sizes}, rounds)
    each, bolt = (
        statistics.median(size / run.seconds for run in samples[way]) for way, size in sizes.items()
    )
    scale = sizes["bolt"] / sizes["each"]
    by_round = harness.speed_ratios(samples["bolt"], samples["each"])
    ratios = harness.spread([ratio * scale for ratio in by_round])
    print(f"| {workload.name} | {each:,.0f} | {bolt:,.0f} | {ratios} |", flush=True)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuples", type=int, default=50_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each way")


def run(args: argparse.Namespace) -> None:
    if args.tuples < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--tuples and --rounds must be at least 1")
    url = harness.server_url("queries")
    print(f"{args.tuples:,} tuples ({LOOKUP_SCALE} times as many for the lookup bolt)")
    print(f"{args.rounds} alternated rounds\n")
    print("| Job | One request each, tuples/s | Bolt, tuples/s | Ratio, median (range) |")
    print("|---|---|---|---|")
    for workload in (percolation(args.tuples), lookups(args.tuples * LOOKUP_SCALE)):
        compare(url, workload, args.tuples, args.rounds)
