"""Percolate and lookup against one request per tuple, on a real server."""

import argparse
import http.client
import json
import os
import random
import statistics
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path

import harness
from harness import BIN, Sample

targets = ["queries"]

QUERIES = 1000
VOCABULARY = 5000
WORDS_PER_DOCUMENT = 10


@dataclass(frozen=True)
class Workload:
    name: str
    mappings: Mapping[str, object]
    stored: Mapping[str, object]
    lines: list[str]
    results: list[str]
    """The JSON text of each result that the lines must give."""


def percolation(count: int) -> Workload:
    """One-word queries, of which a document matches about two."""
    chance = random.Random(1)
    texts = [chance.choices(range(VOCABULARY), k=WORDS_PER_DOCUMENT) for _ in range(count)]
    return Workload(
        "percolate",
        {"properties": {"query": {"type": "percolator"}, "text": {"type": "text"}}},
        {f"q{word}": {"query": {"term": {"text": f"w{word}"}}} for word in range(QUERIES)},
        [json.dumps({"text": " ".join(f"w{word}" for word in text)}) for text in texts],
        [f'"q{word}"' for text in texts for word in set(text) if word < QUERIES],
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
    return Workload("lookup", {}, stored, ids, [json.dumps(source) for source in stored.values()])


def call(url: str, method: str, path: str, body: str = "") -> None:
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=300)) as server:
        server.request(method, path, body, {"Content-Type": "application/json"})
        response = server.getresponse()
        reply = json.load(response)
    if response.status != http.HTTPStatus.OK or reply.get("errors"):
        raise harness.BenchmarkError(f"{method} {path} failed: {str(reply)[:500]}")


@contextmanager
def filled_index(url: str, workload: Workload) -> Iterator[str]:
    index = f"freshet-bench-{uuid.uuid4().hex}"
    call(url, "PUT", f"/{index}", json.dumps({"mappings": {"dynamic": False, **workload.mappings}}))
    try:
        for part in batched(workload.stored.items(), 10_000, strict=False):
            actions = (f'{{"index":{{"_id":"{key}"}}}}\n{json.dumps(doc)}\n' for key, doc in part)
            call(url, "POST", f"/{index}/_bulk", "".join(actions))
        call(url, "POST", f"/{index}/_refresh")
        yield index
    finally:
        call(url, "DELETE", f"/{index}")


def compare(url: str, workload: Workload, rounds: int) -> None:
    expected = {"results": len(workload.results), "bytes": sum(map(len, workload.results))}
    with filled_index(url, workload) as index, tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "lines")
        file.write_text("\n".join(workload.lines))

        def measure(way: str) -> Sample:
            job = [workload.name, way, url, index]
            sample = harness.measure([BIN / "queries", *job, file, folder])
            if json.loads(sample.output) != expected:
                raise harness.BenchmarkError(f"{way} gave {sample.output.strip()}, not {expected}")
            return sample

        rivals = {way: partial(measure, way) for way in ("each", "bolt")}
        samples = harness.alternate(rivals, rounds)
    each, bolt = (
        statistics.median(len(workload.lines) / run.seconds for run in runs)
        for runs in samples.values()
    )
    ratios = harness.spread(harness.speed_ratios(samples["bolt"], samples["each"]))
    print(f"| {workload.name} | {each:,.0f} | {bolt:,.0f} | {ratios} |", flush=True)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuples", type=int, default=50_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each way")


def run(args: argparse.Namespace) -> None:
    if args.tuples < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--tuples and --rounds must be at least 1")
    url = os.environ.get("FRESHET_TEST_URL")
    if not url:
        raise harness.BenchmarkError("it needs a server: scripts/with-opensearch bench/run queries")
    print(f"{args.tuples:,} tuples, {args.rounds} alternated rounds\n")
    print("| Job | One request each, tuples/s | Bolt, tuples/s | Ratio, median (range) |")
    print("|---|---|---|---|")
    for workload in (percolation(args.tuples), lookups(args.tuples)):
        compare(url, workload, args.rounds)
