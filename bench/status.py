"""What the status server costs `freshet load` into the null sink, while it is being watched."""

import argparse
import http.client
import json
import socket
import statistics
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import harness
import load
from harness import Sample

targets = ["freshet", "null_sink", "generate_documents"]

PAUSE_SECONDS = 0.25


@contextmanager
def reserved_port() -> Iterator[int]:
    """A port that nobody else is given, and that a server with SO_REUSEADDR can listen on."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def fetch(port: int, path: str) -> bytes:
    with harness.connect(f"127.0.0.1:{port}") as server:
        server.request("GET", path)
        return server.getresponse().read()


def watch(port: int, done: threading.Event) -> bool:
    """Asks what an open page asks, four times as often, and scrapes the metrics as often too.

    Returns whether both showed records being acked. The browser's own work is left out, since it
    runs on the viewer's machine.
    """
    seen = False
    while not done.wait(PAUSE_SECONDS):
        try:
            job = json.loads(fetch(port, "/api/status"))["job"]
            metrics = fetch(port, "/metrics")
        except OSError, http.client.HTTPException:
            continue  # It has not started yet, or has just ended.
        if job and job["now"]["acked"] > 0 and b"freshet_acked_total" in metrics:
            seen = True
    return seen


def watched(job: load.Job) -> Sample:
    done = threading.Event()
    with reserved_port() as port, ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch, port, done)
        try:
            sample = job.freshet("--status", str(port))
        finally:
            done.set()
    if not watcher.result():
        raise harness.BenchmarkError("the run ended before it was seen: raise --documents")
    return sample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--documents", type=int, default=5_000_000, help="in a run; each takes 263 bytes in TMPDIR"
    )
    parser.add_argument("--rounds", type=int, default=21, help="timed runs of each kind")


def run(args: argparse.Namespace) -> None:
    if args.documents < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--documents and --rounds must be at least 1")
    with harness.null_sink() as sink, harness.generated_documents(args.documents) as file:
        job = load.Job(file, args.documents, sink)
        samples = harness.alternate(
            {"plain": job.freshet, "watched": lambda: watched(job)}, args.rounds
        )
    print(f"{args.documents:,} documents, {args.rounds} alternated rounds\n")
    harness.print_rates(samples, args.documents, "documents")
    ratios = harness.speed_ratios(samples["watched"], samples["plain"])
    print(f"\nwatched / plain: {harness.spread(ratios)}")
    print(f"Cost in throughput, median: {1 - statistics.median(ratios):.1%}")
