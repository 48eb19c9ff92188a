"""What benchmarks share: building, the null sink, input files, measuring and reporting."""

import http.client
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build/release/bin"
DEADLINE_SECONDS = 900

type Command = Sequence[str | Path]
type Documents = Mapping[tuple[str, str], bytes]
"""Sources, by index and id."""


class BenchmarkError(Exception):
    """A run failed or gave a wrong result, so its time means nothing."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str
    errors: str = ""

    def self_timed(self) -> Sample:
        """With the times that the program printed, which leave its start-up out."""
        printed = json.loads(self.output)
        return replace(self, seconds=printed["seconds"], cpu_seconds=printed["cpu_seconds"])


def build(*targets: str) -> None:
    script = 'source scripts/lib/common.sh; install_packages bench; build release "$@"'
    subprocess.run(["bash", "-c", script, "bench/run", *targets], cwd=ROOT, check=True)


def measure(command: Command, expected_status: int = 0) -> Sample:
    """Runs a program that must end with that status."""
    with tempfile.TemporaryDirectory() as folder:
        out, err, peak = (Path(folder, name) for name in ("out", "err", "peak"))
        # A process's peak RSS starts from its parent's size, so GNU time, which is small, forks it.
        deadline = ["timeout", "--foreground", "--signal=KILL", str(DEADLINE_SECONDS)]
        wrapped: Command = [
            "time",
            "--quiet",
            "--format=%M",
            f"--output={peak}",
            *deadline,
            *command,
        ]
        with out.open("w") as stdout, err.open("w") as stderr:
            start = time.perf_counter()
            with subprocess.Popen(
                wrapped, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - start
                process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != expected_status:
            raise BenchmarkError(
                f"{command[0]} gave status {process.returncode}:\n{err.read_text()}"
            )
        cpu_seconds = usage.ru_utime + usage.ru_stime
        peak_mib = int(peak.read_text()) / 1024
        return Sample(seconds, cpu_seconds, peak_mib, out.read_text(), err.read_text())


def alternate(rivals: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, list[Sample]]:
    """Runs the rivals by turns, after one warm-up each, so that drift affects them alike."""
    for run in rivals.values():
        run()
    samples: dict[str, list[Sample]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            samples[name].append(run())
    return samples


def fastest[Setting](name: str, run: Callable[[Setting], Sample], *settings: Setting) -> Setting:
    """Tunes a rival: tries each setting twice, by turns, and judges it by its better time."""
    times = [(run(setting).seconds, setting) for setting in settings * 2]
    best = min(times, key=lambda timed: timed[0])[1]
    print(f"{name}: the fastest of {len(settings)} settings is {best}", flush=True)
    return best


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

    def documents_left_by(self, run: Callable[[], object]) -> Documents:
        """What a server would hold after the `index` actions that `run` sends."""
        self._tape("PUT")
        run()
        documents = {}
        lines = iter(self._tape("GET").splitlines())
        index = ""
        for line in lines:
            if line.startswith(b"/"):
                index = line.decode().split("/")[1]
            else:
                action = json.loads(line)["index"]
                documents[action.get("_index", index), action["_id"]] = next(lines)
        return documents

    def _tape(self, method: str) -> bytes:
        with connect(self.url) as sink:
            sink.request(method, "/_tape")
            return sink.getresponse().read()


def applied_in_order(file: Path, index: str) -> Documents:
    """What an NDJSON file must leave. `index` may name a member of each document, as `{tenant}`."""
    with file.open("rb") as lines:
        parsed = ((json.loads(line), line.rstrip()) for line in lines)
        return {(index.format_map(members), members["id"]): line for members, line in parsed}


def check_documents(program: str, found: Documents, expected: Documents) -> None:
    if len(found) != len(expected):
        raise BenchmarkError(f"{program} left {len(found)} documents, not {len(expected)}")
    for key, source in expected.items():
        other = found.get(key, b"null")
        if other != source and json.loads(other) != json.loads(source):
            raise BenchmarkError(f"{program} left {other[:300]!r} as {key}, not {source[:300]!r}")


@contextmanager
def null_sink(delay_ms: int = 0) -> Iterator[NullSink]:
    with subprocess.Popen(
        [BIN / "null_sink", str(delay_ms)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout is not None
        yield NullSink(process.stdout.readline().strip())


@contextmanager
def generated_documents(count: int, seed: int = 1, zipf_ids: int = 0) -> Iterator[Path]:
    """Ids are distinct, or drawn by Zipf's law from `zipf_ids`."""
    with tempfile.NamedTemporaryFile(prefix="freshet-bench-", suffix=".ndjson") as file:
        numbers = map(str, (count, seed, zipf_ids))
        subprocess.run([BIN / "generate_documents", *numbers], stdout=file, check=True)
        os.fsync(file.fileno())  # Or the kernel would write it out during the runs.
        yield Path(file.name)


def filled_in(template: Path, **values: object) -> str:
    """A configuration file's text, with a value for each `@name@`."""
    return re.sub(r"@(\w+)@", lambda name: str(values[name[1]]), template.read_text())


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


def print_race(
    samples: Mapping[str, Sequence[Sample]], documents: Mapping[str, int]
) -> dict[str, list[float]]:
    """Returns the first program's rate over each one's, by round. Inputs may differ in size."""
    ratios = {}
    subject = next(iter(samples))
    print(
        "\n| Program | Documents | k documents/s, median (range) | CPU µs each | Peak RSS, MiB "
        f"| {subject} / it, median (range) |\n|---|---|---|---|---|---|"
    )
    for name, runs in samples.items():
        count = documents[name]
        rates = spread([count / run.seconds / 1e3 for run in runs])
        cpu = statistics.median(run.cpu_seconds for run in runs) / count * 1e6
        peak = max(run.peak_mib for run in runs)
        scale = documents[subject] / count
        ratios[name] = [ratio * scale for ratio in speed_ratios(samples[subject], runs)]
        lead = "" if name == subject else spread(ratios[name])
        print(f"| {name} | {count:,} | {rates} | {cpu:.2f} | {peak:.1f} | {lead} |")
    print(flush=True)
    return ratios
