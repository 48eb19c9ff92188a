"""Exact counting against one scripted update per record, on a real server."""

import argparse
import random
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import harness
from harness import BIN, Sample, call, connect

targets = ["exact_counts"]

TASKS = 2  # As the example has.
SCRIPT = "ctx._source.count += 1L; ctx._source.sum.cents += (long) params.cents"

type Payment = tuple[str, int]


@contextmanager
def checked_index(url: str, payments: Sequence[Payment]) -> Iterator[str]:
    """Names an index that must end up with the totals of `payments`, and removes it."""
    index = f"freshet-bench-{uuid.uuid4().hex}"
    counts = Counter(account for account, _ in payments)
    sums = Counter[str]()
    for account, cents in payments:
        sums[account] += cents
    try:
        yield index
        with connect(url) as server:
            documents = call(server, "POST", f"/{index}/_mget", {"ids": list(counts)})["docs"]
        for document in documents:
            account, stored = document["_id"], document.get("_source", {})
            expected = (counts[account], {"cents": sums[account]})
            if (stored.get("count"), stored.get("sum")) != expected:
                raise harness.BenchmarkError(f"{account} has {stored}, not {expected}")
    finally:
        with connect(url) as server:
            call(server, "DELETE", f"/{index},{index}-progress?ignore_unavailable=true")


def run_freshet(url: str, payments: Sequence[Payment], file: Path) -> Sample:
    with checked_index(url, payments) as index, tempfile.TemporaryDirectory() as state:
        return harness.measure([BIN / "exact_counts", url, index, file, "--state-dir", state])


def run_scripted(url: str, payments: Sequence[Payment]) -> Sample:
    """Each task has its own accounts and one connection, as behind a fields grouping."""

    def update_all(index: str, task: int) -> None:
        with connect(url) as server:
            for account, cents in payments:
                if hash(account) % TASKS != task:
                    continue
                body = {
                    "script": {"source": SCRIPT, "params": {"cents": cents}},
                    "upsert": {"account": account, "count": 1, "sum": {"cents": cents}},
                }
                call(server, "POST", f"/{index}/_update/{account}", body)

    with checked_index(url, payments) as index:
        with connect(url) as server:
            call(server, "PUT", f"/{index}")
        start, cpu = time.perf_counter(), time.process_time()
        with ThreadPoolExecutor(TASKS) as pool:
            list(pool.map(update_all, [index] * TASKS, range(TASKS)))
        return Sample(time.perf_counter() - start, time.process_time() - cpu, 0, "")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--records", type=int, default=1_000_000, help="in each of Freshet's runs")
    parser.add_argument("--scripted-records", type=int, default=20_000, help="in each rival run")
    parser.add_argument("--keys", type=int, default=10_000, help="accounts, picked at random")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each")


def run(args: argparse.Namespace) -> None:
    url = harness.server_url("counting")
    if min(args.scripted_records, args.keys, args.rounds) < 1:
        raise harness.BenchmarkError("every number must be at least 1")
    if args.scripted_records > args.records:
        raise harness.BenchmarkError("--scripted-records must not be more than --records")
    dice = random.Random(1)
    payments = [
        (f"a{dice.randrange(args.keys)}", dice.randrange(100_000)) for _ in range(args.records)
    ]
    sizes = {"one scripted update per record": args.scripted_records, "freshet": args.records}
    rival, _ = sizes
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "payments.ndjson")
        file.write_text("".join(f'{{"account":"{a}","cents":{c}}}\n' for a, c in payments))
        samples = harness.alternate(
            {
                rival: lambda: run_scripted(url, payments[: args.scripted_records]),
                "freshet": lambda: run_freshet(url, payments, file),
            },
            args.rounds,
        )

    print(f"{args.keys:,} keys, {TASKS} tasks, {args.rounds} alternated rounds\n")
    print("| Way | Records | Thousand records/s, median (range) |\n|---|---|---|")
    for name, size in sizes.items():
        rates = harness.spread([size / run.seconds / 1e3 for run in samples[name]])
        print(f"| {name} | {size:,} | {rates} |")
    ratios = harness.speed_ratios(samples["freshet"], samples[rival])
    scale = args.records / args.scripted_records
    print(f"\nfreshet / scripted: {harness.spread([ratio * scale for ratio in ratios])}")
