"""Acked, encrypted tuples between two workers, against raw ZeroMQ with CURVE."""

import argparse
import json
import socket
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import harness
from harness import BIN, Sample

targets = ["links"]

TUPLE_BYTES = 128
RAW = "ZeroMQ, 32 KiB frames"
FRESHET = "Freshet, acked tuples"


@contextmanager
def reserved_address() -> Iterator[str]:
    """A loopback port that only a server with SO_REUSEADDR, such as ZeroMQ, can take."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def transfer(way: str, tuples: int) -> Sample:
    """The sender's span, which leaves start-up out; both ends' CPU time; the larger peak."""
    with (
        reserved_address() as first,
        reserved_address() as second,
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor() as pool,
    ):
        job: harness.Command = [BIN / "links", way, str(tuples), first, second]
        ends = ([*job, end, Path(folder, end)] for end in "01")
        sender, receiver = pool.map(harness.measure, ends)
    result = json.loads(sender.output)
    if result["sum"] != tuples * (tuples + 1) // 2:
        raise harness.BenchmarkError(f"{way} lost or repeated tuples: {sender.output.strip()}")
    return Sample(
        result["seconds"],
        sender.cpu_seconds + receiver.cpu_seconds,
        max(sender.peak_mib, receiver.peak_mib),
        sender.output,
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuples", type=int, default=10_000_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each way")


def run(args: argparse.Namespace) -> None:
    if args.tuples < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--tuples and --rounds must be at least 1")
    ways = {RAW: "raw", FRESHET: "freshet"}
    rivals = {name: partial(transfer, way, args.tuples) for name, way in ways.items()}
    samples = harness.alternate(rivals, args.rounds)
    print(f"{args.tuples:,} tuples of {TUPLE_BYTES} bytes, {args.rounds} alternated rounds\n")
    harness.print_rates(samples, args.tuples * TUPLE_BYTES, "payload bytes")
    ratios = harness.speed_ratios(samples[FRESHET], samples[RAW])
    print(f"\nFreshet's rate over ZeroMQ's: {harness.spread(ratios)}")
