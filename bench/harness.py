"""What benchmarks share: building, the null sink, input files, measuring and reporting."""

import http.client
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build/release/bin"
DEADLINE_SECONDS = 900

type Command = Sequence[str | Path]


class BenchmarkError(Exception):
    """A run failed or gave a wrong result, so its time means nothing."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


def build(*targets: str) -> None:
    script = 'source scripts/lib/common.sh; install_packages bench; build release "$@"'
    subprocess.run(["bash", "-c", script, "bench/run", *targets], cwd=ROOT, check=True)


def measure(command: Command) -> Sample:
    """Runs a program that must succeed."""
    with tempfile.TemporaryDirectory() as folder:
        out, err, peak = (Path(folder, name) for name in ("out", "err", "peak"))
        # A process's peak RSS starts from its parent's size, so GNU time, which is small, forks it.
        deadline = ["timeout", "--foreground", "--signal=KILL", str(DEADLINE_SECONDS)]
        wrapped: Command = ["time", "--format=%M", f"--output={peak}", *deadline, *command]
        with out.open("w") as stdout, err.open("w") as stderr:
            start = time.perf_counter()
            with subprocess.Popen(
                wrapped, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - start
                process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise BenchmarkError(
                f"{command[0]} gave status {process.returncode}:\n{err.read_text()}"
            )
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Sample(seconds, cpu_seconds, int(peak.read_text()) / 1024, out.read_text())


def alternate(rivals: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, list[Sample]]:
    """Runs the rivals by turns, after one warm-up each, so that drift affects them alike."""
    for run in rivals.values():
        run()
    samples: dict[str, list[Sample]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            samples[name].append(run())
    return samples


def server_url(benchmark: str) -> str:
    if url := os.environ.get("FRESHET_TEST_URL"):
        return url
    raise BenchmarkError(f"it needs a server: scripts/with-opensearch bench/run {benchmark}")


def connect(url: str) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=300))


def call(server: http.client.HTTPConnection, method: str, path: str, body: object = None) -> Any:
    """Makes a request that must succeed. Text is sent as it is, and any other body as JSON."""
    text = body if body is None or isinstance(body, str) else json.dumps(body)
    content = None if text is None else text.encode()
    server.request(method, path, content, {"Content-Type": "application/json"})
    response = server.getresponse()
    reply = json.load(response)
    if response.status >= http.HTTPStatus.MULTIPLE_CHOICES or reply.get("errors"):
        raise BenchmarkError(f"{method} {path} gave {response.status}: {str(reply)[:500]}")
    return reply


@dataclass(frozen=True)
class NullSink:
    url: str

    def documents_received(self) -> int:
        with connect(self.url) as sink:
            return int(call(sink, "GET", "/_received")["documents"])


@contextmanager
def null_sink() -> Iterator[NullSink]:
    with subprocess.Popen(
        [BIN / "null_sink"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout is not None
        yield NullSink(process.stdout.readline().strip())


@contextmanager
def generated_documents(count: int, seed: int = 1) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile(prefix="freshet-bench-", suffix=".ndjson") as file:
        subprocess.run([BIN / "generate_documents", str(count), str(seed)], stdout=file, check=True)
        os.fsync(file.fileno())  # Or the kernel would write it out during the runs.
        yield Path(file.name)


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def print_rates(samples: Mapping[str, Sequence[Sample]], items: int, unit: str) -> None:
    """Prints a Markdown table: median rate and its range, median CPU time, highest peak RSS."""
    print(f"| Program | M {unit}/s, median (range) | CPU seconds | Peak RSS, MiB |")
    print("|---|---|---|---|")
    for name, runs in samples.items():
        rates = spread([items / run.seconds / 1e6 for run in runs])
        cpu = statistics.median(run.cpu_seconds for run in runs)
        print(f"| {name} | {rates} | {cpu:.2f} | {max(run.peak_mib for run in runs):.1f} |")


def speed_ratios(subject: Sequence[Sample], yardstick: Sequence[Sample]) -> list[float]:
    """The subject's rate over the yardstick's, round by round."""
    return [theirs.seconds / ours.seconds for ours, theirs in zip(subject, yardstick, strict=True)]
