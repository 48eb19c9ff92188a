"""A feed through `freshet run` into the null sink, against a bare RapidJSON parse of its body."""

import argparse
import http.server
import json
import math
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import BIN, Sample

targets = ["freshet", "rapidjson_parse", "null_sink", "generate_documents"]

START = b'{"until":"1","changes":['
END = b"]}"


@dataclass(frozen=True)
class Body:
    """A reply in a file. `/N` serves it with its items N times over."""

    file: Path
    items: int

    @property
    def items_size(self) -> int:
        return self.file.stat().st_size - len(START) - len(END)


@contextmanager
def generated_body(items: int) -> Iterator[Body]:
    with tempfile.NamedTemporaryFile(prefix="freshet-bench-", suffix=".json") as file:
        with harness.generated_documents(items) as documents, documents.open("rb") as lines:
            for number, line in enumerate(lines):
                file.write(b"," if number else START)
                file.write(b'{"action":"index","document":%b}' % line.rstrip())
        file.write(END)
        file.flush()
        os.fsync(file.fileno())
        yield Body(Path(file.name), items)


@contextmanager
def feed_server(body: Body) -> Iterator[str]:
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            times = 0 if "?" in self.path else int(self.path[1:])
            size = len(START) + times * body.items_size + max(times - 1, 0) + len(END)
            self.send_response_only(200)
            self.send_header("Content-Length", str(size))
            self.end_headers()
            self.wfile.write(START)
            with body.file.open("rb") as file:
                for time in range(times):
                    self.wfile.write(b"," if time else b"")
                    self.connection.sendfile(file, len(START), body.items_size)
            self.wfile.write(END)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@dataclass(frozen=True)
class Job:
    body: Body
    feed_url: str
    sink: harness.NullSink

    def rapidjson(self) -> Sample:
        sample = harness.measure([BIN / "rapidjson_parse", self.body.file])
        if int(sample.output) != self.body.items:
            raise harness.BenchmarkError(f"RapidJSON saw {sample.output} of {self.body.items}")
        return sample

    def freshet(self, times: int = 1) -> Sample:
        pipeline = {
            "name": "bench",
            "elasticsearch": {"nodes": self.sink.url},
            "source": {
                "type": "feed",
                "url": f"{self.feed_url}/{times}",
                "since_parameter": "since",
                "cursor": "until",
                "items": "changes",
                "document": "document",
            },
            "sink": {"type": "index", "index": "bench"},
        }
        before = self.sink.documents_received()
        with tempfile.TemporaryDirectory() as state:
            file = Path(state, "pipeline.yaml")
            file.write_text(json.dumps(pipeline))
            sample = harness.measure(
                [BIN / "freshet", "run", file, "--once", "--state-dir", state, "--json"]
            )
        received = self.sink.documents_received() - before
        reported = json.loads(sample.output)["indexed"]
        if not received == reported == times * self.body.items:
            raise harness.BenchmarkError(
                f"of {times * self.body.items} items, freshet reported {reported} "
                f"and the sink received {received}"
            )
        return sample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--items", type=int, default=1_000_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=11, help="timed runs of each program")
    parser.add_argument(
        "--memory-gigabytes",
        type=float,
        default=2,
        help="the least size of the last run's reply, for peak memory; 0 skips it",
    )


def run(args: argparse.Namespace) -> None:
    if args.items < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--items and --rounds must be at least 1")
    with (
        harness.null_sink() as sink,
        generated_body(args.items) as body,
        feed_server(body) as feed_url,
    ):
        job = Job(body, feed_url, sink)
        rivals = {"RapidJSON": job.rapidjson, "freshet": lambda: job.freshet(1)}
        samples = harness.alternate(rivals, args.rounds)
        print(f"{args.items:,} items in {body.items_size / 1e6:.0f} MB, {args.rounds} rounds\n")
        harness.print_rates(samples, args.items, "items")
        ratios = harness.speed_ratios(samples["freshet"], samples["RapidJSON"])
        print(f"\nfreshet / RapidJSON: {harness.spread(ratios)}", flush=True)

        if times := math.ceil(args.memory_gigabytes * 1e9 / body.items_size):
            peak = job.freshet(times).peak_mib
            print(f"Peak RSS for a reply of {times * body.items_size / 1e9:.2f} GB: {peak:.1f} MiB")
