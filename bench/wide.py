"""Unusual inputs and servers through each interface, beside a bare loader, at two sizes."""

import argparse
import gzip
import json
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import batched
from pathlib import Path

import harness
import load
from harness import BIN, Sample

targets = ["freshet", "api_load", "bare_load", "pass_on", "null_sink", "generate_documents"]

FILES = Path(__file__).with_suffix("")
GROWTH = 10

# Each layout rewrites an NDJSON file into a folder.


def as_gzip(documents: Path, folder: Path) -> None:
    with documents.open("rb") as lines, gzip.open(folder / "in.ndjson.gz", "wb", 1) as out:
        shutil.copyfileobj(lines, out)


def as_array(documents: Path, folder: Path) -> None:
    elements = documents.read_bytes().rstrip().replace(b"\n", b",")
    (folder / "in.json").write_bytes(b"[%s]" % elements)


def as_csv(documents: Path, folder: Path) -> None:
    with documents.open() as lines, (folder / "in.csv").open("w") as out:
        for number, row in enumerate(map(json.loads, lines)):
            if number == 0:
                print(",".join(row), file=out)
            print(",".join(row.values()), file=out)


def as_small_files(documents: Path, folder: Path) -> None:
    with documents.open("rb") as lines:
        for number, part in enumerate(batched(lines, 10, strict=False)):
            (folder / f"{number:07}.ndjson").write_bytes(b"".join(part))


@dataclass(frozen=True)
class Case:
    documents: int = 30_000
    shape: str = ""
    """One of write_documents.py. By default, the 262-byte documents of `bench/run load`."""
    layout: Callable[[Path, Path], None] | None = None
    zipf: bool = False
    index_field: str = ""
    tls: bool = False
    delay_ms: int = 0
    baseline_bulk_bytes: int = 1_000_000

    @property
    def index(self) -> str:
        return f"bench-{{{self.index_field}}}" if self.index_field else "bench"


CASES = {
    "plain": Case(),
    "50-byte": Case(60_000, "tiny"),
    "1-mb": Case(10, "huge"),
    "escapes": Case(shape="escapes"),
    "non-latin": Case(shape="non-latin"),
    "nested": Case(5000, "nested"),
    "wide-csv": Case(2500, "columns", as_csv),
    "gzip": Case(layout=as_gzip),
    "array": Case(layout=as_array),
    "small-files": Case(5000, layout=as_small_files),
    "many-indices": Case(shape="tenants", index_field="tenant"),
    "skewed-keys": Case(zipf=True),
    "tls": Case(tls=True),
    "50-ms-away": Case(20_000, delay_ms=50, baseline_bulk_bytes=10_000_000),
    "one-line": Case(1),
}


@dataclass(frozen=True)
class Server:
    sink: harness.NullSink
    url: str
    ca_file: str = ""


@contextmanager
def behind_tls(sink: harness.NullSink) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, socket.socket() as reserved:
        certificate = f"{folder}/server.crt"
        request = ["openssl", "req", "-x509", "-noenc", "-subj", "/O=bench", "-out", certificate]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", "server.key"]
        name = ["-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*request, *key, *name], cwd=folder, check=True, capture_output=True)

        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        config = Path(folder, "nginx.conf")
        upstream = sink.url.removeprefix("http://")
        config.write_text(harness.filled_in(FILES / config.name, port=port, sink=upstream))
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        with subprocess.Popen([nginx, "-e", "stderr", "-p", folder, "-c", config]) as process:
            try:
                while not Path(folder, "nginx.pid").exists():  # It is written once nginx listens.
                    if process.poll() is not None:
                        raise harness.BenchmarkError("nginx did not start")
                    time.sleep(0.01)
                yield Server(sink, f"https://127.0.0.1:{port}", certificate)
            finally:
                process.terminate()


@contextmanager
def server_for(case: Case) -> Iterator[Server]:
    with harness.null_sink(case.delay_ms) as sink, ExitStack() as stack:
        yield stack.enter_context(behind_tls(sink)) if case.tls else Server(sink, sink.url)


@dataclass(frozen=True)
class Job:
    """One case at one size, and the ways to load it."""

    case: Case
    server: Server
    count: int
    documents: Path
    files: list[Path]
    folder: Path

    def load(self) -> Sample:
        flags = ["--ca-file", self.server.ca_file] if self.case.tls else []
        return self.reported(load.freshet_load(self.files, self.server.url, "bench", *flags))

    def pipeline(self, *transforms: object) -> Sample:
        path = self.files[0] if len(self.files) == 1 else self.files[0].with_name("*")
        file = self.write_pipeline(
            {"type": "file", "path": str(path), "id_field": "id"}, transforms
        )
        return self.reported(load.measure_afresh([BIN / "freshet", "run", file, "--once"]))

    def api(self) -> Sample:
        return self.reported(load.measure_afresh([BIN / "api_load", *self.target, *self.files]))

    def storm_bolt(self) -> Sample:
        file = self.write_pipeline({"type": "storm"}, ())
        with tempfile.TemporaryDirectory() as state:
            command = self.piped([BIN / "freshet", "storm-bolt", file, "--state-dir", state])
            return self.acked(harness.measure(command))

    def shell(self) -> Sample:
        return self.pipeline({"type": "shell", "command": [str(BIN / "pass_on")]})

    def bare(self) -> Sample:
        return self.bare_load(*self.files)

    def bare_bolt(self) -> Sample:
        return self.acked(self.bare_load(self.tuples))

    def bare_shell(self) -> Sample:
        """The child on its own, and then the bare loader."""
        child, rest = self.acked(harness.measure(self.piped([BIN / "pass_on"]))), self.bare()
        seconds, cpu_seconds = child.seconds + rest.seconds, child.cpu_seconds + rest.cpu_seconds
        return replace(rest, seconds=seconds, cpu_seconds=cpu_seconds)

    def bare_load(self, *files: Path) -> Sample:
        size = str(self.case.baseline_bulk_bytes)
        return harness.measure([BIN / "bare_load", size, *self.target, *files])

    @property
    def target(self) -> list[str]:
        return [self.server.url, self.server.ca_file, self.case.index_field]

    def write_pipeline(self, source: dict[str, str], transforms: Sequence[object]) -> Path:
        trust = {"ca_file": self.server.ca_file} if self.case.tls else {}
        ids = {} if "id_field" in source else {"id_field": "id"}
        pipeline = {
            "name": "bench",
            "elasticsearch": {"nodes": self.server.url, **trust},
            "source": source,
            "transforms": transforms,
            "sink": {"type": "index", "index": self.case.index, **ids},
        }
        file = self.folder / "pipeline.yaml"
        file.write_text(json.dumps(pipeline))
        return file

    @cached_property
    def tuples(self) -> Path:
        """What Storm would send to a bolt."""
        context = {
            "taskid": 2,
            "componentid": "index",
            "task->component": {"1": "input", "2": "index"},
            "stream->outputfields": {},
            "source->stream->fields": {"input": {"default": ["source"]}},
        }
        handshake = {"pidDir": str(self.folder), "conf": {"topology.name": "bench"}}
        message = b'{"id":"%d","comp":"input","stream":"default","task":1,"tuple":[%s]}\nend\n'
        file = self.folder / "in.multilang"
        with self.documents.open("rb") as lines, file.open("wb") as out:
            out.write(json.dumps(handshake | {"context": context}).encode() + b"\nend\n")
            out.writelines(message % (number, line[:-1]) for number, line in enumerate(lines))
        return file

    def piped(self, command: harness.Command) -> harness.Command:
        return ["sh", "-c", 'cat "$0" | "$@"', self.tuples, *command]

    def reported(self, sample: Sample) -> Sample:
        load.check_report(sample, self.count)
        return sample

    def acked(self, sample: Sample) -> Sample:
        if (acks := sample.output.count('"command":"ack"')) != self.count:
            raise harness.BenchmarkError(f"{acks} of {self.count} tuples were acked")
        return replace(sample, output="")

    @cached_property
    def distinct_ids(self) -> int:
        return len(harness.applied_in_order(self.documents, "")) if self.case.zipf else self.count

    def counted(self, way: Way) -> Sample:
        """A write that a later one replaces need not be sent."""
        before = self.server.sink.documents_received()
        sample = way(self)
        received = self.server.sink.documents_received() - before
        if not self.distinct_ids <= received <= self.count:
            raise harness.BenchmarkError(f"{way.__name__} sent {received} of {self.count}")
        return sample


type Way = Callable[[Job], Sample]

INTERFACES: dict[str, tuple[Way, Way]] = {
    "load": (Job.load, Job.bare),
    "pipeline": (Job.pipeline, Job.bare),
    "api": (Job.api, Job.bare),
    "storm-bolt": (Job.storm_bolt, Job.bare_bolt),
    "shell": (Job.shell, Job.bare_shell),
}
"""Freshet's way, and its baseline. The last two are the two roles of multilang."""


def applies(interface: str, case: Case) -> bool:
    if interface == "load":
        return not case.index_field
    if interface == "storm-bolt":
        return case.layout is None
    if interface == "shell":
        return case.layout is None and not case.tls and case.delay_ms == 0
    return True


@contextmanager
def new_job(case: Case, server: Server, count: int) -> Iterator[Job]:
    generator: harness.Command = (
        [sys.executable, FILES / "write_documents.py", case.shape, str(count)]
        if case.shape
        else [BIN / "generate_documents", str(count), "1", str(100_000 if case.zipf else 0)]
    )
    with tempfile.TemporaryDirectory(prefix="freshet-bench-") as name:
        documents, inputs = Path(name, "documents.ndjson"), Path(name, "in")
        with documents.open("wb") as out:
            subprocess.run(generator, stdout=out, check=True)
        inputs.mkdir()
        if case.layout:
            case.layout(documents, inputs)
        files = sorted(inputs.iterdir()) or [documents]
        yield Job(case, server, count, documents, files, Path(name))


@dataclass(frozen=True)
class Figures:
    time: float
    cpu: float
    peak_mib: float

    @staticmethod
    def of(runs: Sequence[Sample]) -> Figures:
        return Figures(
            statistics.median(run.seconds for run in runs),
            statistics.median(run.cpu_seconds for run in runs),
            max(run.peak_mib for run in runs),
        )

    def __str__(self) -> str:
        return f"{self.time * 1e3:,.0f}, {self.cpu * 1e3:,.0f}, {self.peak_mib:.0f}"


@dataclass(frozen=True)
class Row:
    case: str
    interface: str
    count: int
    freshet: list[list[Sample]]
    baseline: list[list[Sample]]
    """The runs at each of the two sizes."""

    def gaps(self, by: str) -> list[float]:
        """Freshet's cost over the baseline's at the larger size, round by round."""
        pairs = zip(self.freshet[-1], self.baseline[-1], strict=True)
        if by == "cpu":
            return [ours.cpu_seconds / theirs.cpu_seconds for ours, theirs in pairs]
        return [ours.seconds / theirs.seconds for ours, theirs in pairs]

    def __str__(self) -> str:
        small, large = map(Figures.of, self.freshet)
        cells = [
            *(self.case, self.interface, f"{self.count:,}"),
            *(harness.spread(self.gaps(by)) for by in ("time", "cpu")),
            *(small, large, f"{large.time / small.time:.1f}"),
            *map(Figures.of, self.baseline),
        ]
        return f"| {' | '.join(map(str, cells))} |"


def run_case(name: str, interfaces: Sequence[str], scale: float, rounds: int) -> list[Row]:
    case = CASES[name]
    chosen = {key: INTERFACES[key] for key in interfaces if applies(key, case)}
    ways = dict.fromkeys(way for pair in chosen.values() for way in pair)
    count = 1 if case.documents == 1 else max(1, round(case.documents * scale))
    samples: dict[Way, list[list[Sample]]] = {way: [] for way in ways}
    with server_for(case) as server:
        for size in count, count * GROWTH:
            with new_job(case, server, size) as job:
                if size == count:  # This also warms each program up.
                    expected = harness.applied_in_order(job.documents, case.index)
                    for way in ways:
                        found = server.sink.documents_left_by(partial(way, job))
                        harness.check_documents(f"{name}: {way.__name__}", found, expected)
                by_round = [[job.counted(way) for way in ways] for _ in range(rounds)]
            for way, runs in zip(ways, zip(*by_round, strict=True), strict=True):
                samples[way].append(list(runs))
    return [Row(name, key, count, samples[a], samples[b]) for key, (a, b) in chosen.items()]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cases", nargs="+", choices=CASES, default=[*CASES], help="to run")
    parser.add_argument(
        "--interfaces", nargs="+", choices=INTERFACES, default=[*INTERFACES], help="to run"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies each case's documents")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs at each size")
    parser.add_argument("--by", choices=["time", "cpu"], default="time", help="the gap to sort by")


def run(args: argparse.Namespace) -> None:
    if args.scale <= 0 or args.rounds < 1:
        raise harness.BenchmarkError("--scale and --rounds must be positive")
    rows = []
    for name in args.cases:
        print(f"==> {name}", file=sys.stderr)
        rows += run_case(name, args.interfaces, args.scale, args.rounds)
    print(f"Medians of {args.rounds} alternated rounds, at N and {GROWTH} N documents.")
    print(f"A gap is Freshet's cost over the baseline's at {GROWTH} N, with its range.")
    print("A cell of three is milliseconds, CPU milliseconds and peak RSS in MiB.\n")
    print(
        f"| Case | Interface | N | Time gap | CPU gap | Freshet, N | Freshet, {GROWTH} N "
        f"| Time grew | Baseline, N | Baseline, {GROWTH} N |\n{'|---' * 10}|"
    )
    rows.sort(key=lambda row: statistics.median(row.gaps(args.by)), reverse=True)
    print(*rows, sep="\n")
