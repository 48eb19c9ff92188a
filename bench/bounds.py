"""The time and memory in which the command refuses input that is past its limits."""

import argparse
import itertools
import json
import os
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import harness
from harness import BIN, BenchmarkError, Command

targets = ["freshet", "null_sink"]

MIB = 1 << 20
MOST_MIB = 400
MOST_CPU_SECONDS = 10

type Stream = Callable[[], Iterable[bytes]]


def stream(start: bytes, filler: bytes, mib: int | None = None, end: bytes = b"") -> Stream:
    """`filler` is repeated for so many MiB, or else without end."""
    block = filler * (MIB // len(filler))

    def pieces() -> Iterator[bytes]:
        yield start
        yield from itertools.islice(itertools.repeat(block), mib)
        yield end

    return pieces


def gzipped(start: bytes, filler: bytes, mib: int | None = None) -> Stream:
    """A member for each MiB, so that compressing costs nothing."""
    first, block = (
        zlib.compress(part, wbits=31) for part in (start, filler * (MIB // len(filler)))
    )
    return lambda: itertools.chain([first], itertools.islice(itertools.repeat(block), mib))


@contextmanager
def serving(body: Stream, *, gzip: bool = False, greets: bool = False) -> Iterator[str]:
    """Answers with `body`. One that `greets` passes for a search server until the first bulk."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            if greets and "_bulk" not in self.path:
                self.end_headers()
                self.wfile.write(b'{"cluster_name":"bounds","version":{"number":"8.19.0"}}')
                return
            if gzip:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.writelines(body())

        def do_POST(self) -> None:
            self.do_GET()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@dataclass(frozen=True)
class Trial:
    """Each method gives the command that meets one kind of input."""

    folder: Path
    sink_url: str

    def command(self, *words: str | Path) -> Command:
        return [BIN / "freshet", *words, "--state-dir", self.folder]

    @contextmanager
    def file(self, name: str, content: Stream) -> Iterator[Command]:
        pipe = self.folder / name
        os.mkfifo(pipe)

        def write() -> None:
            with suppress(BrokenPipeError), pipe.open("wb") as out:
                out.writelines(content())

        threading.Thread(target=write, daemon=True).start()
        yield self.command("load", pipe, "--index", "bounds", "--url", self.sink_url)

    @contextmanager
    def pipeline(self, text: str) -> Iterator[Command]:
        file = self.folder / "pipeline.yaml"
        file.write_text(text)
        yield self.command("run", file, "--once")

    @contextmanager
    def feed(self, body: Stream, *, gzip: bool = False) -> Iterator[Command]:
        with serving(body, gzip=gzip) as url:
            pipeline = {
                "name": "bounds",
                "elasticsearch": {"nodes": self.sink_url},
                "source": {"type": "feed", "url": url, "items": "items"},
                "sink": {"type": "index", "index": "bounds"},
            }
            with self.pipeline(json.dumps(pipeline)) as command:
                yield command

    @contextmanager
    def server(
        self, body: Stream, *, gzip: bool = False, greets: bool = False
    ) -> Iterator[Command]:
        file = self.folder / "input.ndjson"
        file.write_text('{"a":1}\n' * 20_000)
        with serving(body, gzip=gzip, greets=greets) as url:
            command = self.command("load", file, "--index", "bounds", "--url", url)
            # A bad reply to a bulk is an outage, which is waited out.
            yield ["timeout", "--foreground", "--signal=KILL", "8", *command] if greets else command


def cases(trial: Trial) -> dict[str, tuple[AbstractContextManager[Command], int, str]]:
    """Each with its exit status, and words that its message must hold."""
    file, feed, server, pipeline = trial.file, trial.feed, trial.server, trial.pipeline
    line, item = b'{"a":1}\n{"a":"', b'{"items":[{"id":"'
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    too_long, endless = (3, "longer than"), (1, "no record ends")
    deep, no_item = (3, "1000 levels"), (1, "without the end of an item")
    killed = 137
    return {
        "1 GiB line of NDJSON": (file("a.ndjson", stream(line, b"x", 1024, b'"}\n')), *too_long),
        "1 GiB element": (file("a.json", stream(b'[{"a":"', b"x", 1024, b'"}]')), *too_long),
        "1 GiB row": (file("a.csv", stream(b"a,b\n1,2\n3,", b"x", 1024)), *too_long),
        "1 GiB header": (file("a.csv", stream(b"", b"x", 1024)), 1, "no header"),
        "99 MiB of nesting": (file("a.ndjson", stream(b'{"a":', b"[", 99)), *deep),
        "99 MiB of nested objects": (file("a.ndjson", stream(b"", b'{"a":', 99)), *deep),
        "1 GiB of nesting": (file("a.json", stream(b'[{"a":', b"[", 1024)), *too_long),
        "1 GiB of stray brackets": (file("a.json", stream(b"{" * 999, b"]", 1024)), *too_long),
        "endless gzip of a line": (file("a.ndjson.gz", gzipped(line, b"x")), *endless),
        "endless gzip of blank lines": (file("a.ndjson.gz", gzipped(b"{}", b"\n")), *endless),
        "feed: endless item": (feed(stream(item, b"x")), *no_item),
        "feed: endless gzip": (feed(gzipped(item, b"x"), gzip=True), *no_item),
        "feed: endless space": (feed(stream(b'{"items":[', b" ")), *no_item),
        "feed: endless array beside the items": (feed(stream(b'{"a":[', b"1,")), *no_item),
        "feed: endless nesting": (feed(stream(b'{"a":', b"[")), 1, "1000 levels"),
        "server: endless greeting": (server(stream(b"", b"x")), 2, "larger than"),
        "server: gzip of 4 GiB": (server(gzipped(b"{", b" ", 4096), gzip=True), 2, "larger than"),
        "server: endless bulks": (server(stream(b"", b"x"), greets=True), killed, "larger than"),
        "YAML aliases": (pipeline("a0: &a0 x\n" + aliases), 2, "too many values"),
        "YAML nesting": (pipeline("[" * (MIB - 1)), 2, "pipeline.yaml:1:"),
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="", help="a part of the names of the inputs to try")


def run(args: argparse.Namespace) -> None:
    faults = []
    print("| Input | Status | Seconds | CPU seconds | Peak RSS, MiB |\n|---|---|---|---|---|")
    with harness.null_sink() as sink:
        for name in (name for name in cases(Trial(Path(), "")) if args.only in name):
            with tempfile.TemporaryDirectory() as folder:
                setting, status, words = cases(Trial(Path(folder), sink.url))[name]
                with setting as command:
                    sample = harness.measure(command, status)
            print(
                f"| {name} | {status} | {sample.seconds:.1f} | {sample.cpu_seconds:.1f} "
                f"| {sample.peak_mib:.0f} |",
                flush=True,
            )
            if words not in sample.output + sample.errors:
                faults.append(f"{name}: {sample.errors[-500:]!r} lacks {words!r}")
            if sample.peak_mib > MOST_MIB or sample.cpu_seconds > MOST_CPU_SECONDS:
                faults.append(f"{name}: past {MOST_MIB} MiB or {MOST_CPU_SECONDS} CPU seconds")
    if faults:
        raise BenchmarkError("\n".join(faults))
