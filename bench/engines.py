"""Word count with acks, against Apache Storm in one worker and in two, and Apache Flink."""

import argparse
import json
import os
import random
import select
import signal
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import harness
import rows
import usage
from harness import BIN, ROOT, Sample
from links import reserved_address
from rows import Row
from tuples import checked

targets = ["engine"]

VOCABULARY = 1000
SENTENCE_WORDS = 10
FIRST_SENTENCES = 20_000
PATIENCE_SECONDS = 300

COMPARISONS = {
    "storm": (Row.STORM, "storm", 1),
    "storm-two": (Row.STORM_TWO_WORKERS, "storm", 2),
    "flink": (Row.FLINK, "flink", 1),
}


@dataclass(frozen=True)
class Text:
    """Sentences, which each engine takes in turn until it has as many as it was asked for."""

    file: Path
    sentences: Sequence[Sequence[str]]

    def expected_sum(self, count: int) -> int:
        """Of each word's running count and length, over every time that it comes."""
        passes, rest = divmod(count, len(self.sentences))
        totals = Counter[str]()
        for place, sentence in enumerate(self.sentences):
            for word in sentence:
                totals[word] += passes + (place < rest)
        return sum(n * (n + 1) // 2 + n * len(word) for word, n in totals.items())


def write_text(file: Path) -> Text:
    dice = random.Random(1)
    words = [f"word{number:03}" for number in range(VOCABULARY)]
    sentences = [dice.choices(words, k=SENTENCE_WORDS) for _ in range(1000)]
    file.write_text("".join(" ".join(sentence) + " \n" for sentence in sentences))
    return Text(file, sentences)


def run_freshet(text: Text, workers: int, count: int) -> Sample:
    """The span of the worker with the spout; all workers' CPU time; the largest peak."""
    with (
        reserved_address() as first,
        reserved_address() as second,
        tempfile.TemporaryDirectory() as state,
        ThreadPoolExecutor() as pool,
    ):

        def run_worker(worker: int) -> Sample:
            job: harness.Command = [BIN / "engine", "word-count", str(count), text.file]
            cluster = [f"{first},{second}", str(worker)] if workers > 1 else []
            return harness.measure(["env", f"XDG_STATE_HOME={state}/{worker}", *job, *cluster])

        samples = list(pool.map(run_worker, range(workers)))
    return replace(
        checked(samples[0], text.expected_sum(count)),
        cpu_seconds=sum(sample.cpu_seconds for sample in samples),
        peak_mib=max(sample.peak_mib for sample in samples),
    )


@dataclass(frozen=True)
class JavaEngine:
    """Stays up, and so stays warm. Between its runs it is suspended, as it polls while idle."""

    process: subprocess.Popen[str]
    log: Path
    text: Text

    def count(self, sentences: int) -> Sample:
        assert self.process.stdout is not None
        group = self.process.pid
        before, _ = usage.of_group(group)
        os.killpg(group, signal.SIGCONT)
        with suppress(BrokenPipeError):  # Then there is no answer either.
            print(sentences, file=self.process.stdin, flush=True)
        ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)
        if not ready or not (answer := self.process.stdout.readline()):
            raise harness.BenchmarkError(f"no result:\n{self.log.read_text()[-6000:]}")
        os.killpg(group, signal.SIGSTOP)
        after, peak_mib = usage.of_group(group)
        return checked(
            Sample(0, after - before, peak_mib, answer), self.text.expected_sum(sentences)
        )


@contextmanager
def java_engine(name: str, workers: int, text: Text) -> Iterator[JavaEngine]:
    with tempfile.TemporaryDirectory(prefix=f"freshet-{name}-") as folder:
        log = Path(folder, "log")
        with (
            log.open("w") as errors,
            subprocess.Popen(
                [ROOT / "bench/engines/run-java", name, text.file, str(workers)],
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                process_group=0,
            ) as process,
        ):
            try:
                yield JavaEngine(process, log, text)
            finally:
                os.killpg(process.pid, signal.SIGKILL)


def fill(seconds: float, count: int, sample: Sample) -> int:
    """How many sentences take `seconds`, at the rate of a run of `count`."""
    return max(FIRST_SENTENCES, round(count * seconds / sample.seconds))


def warm_up(engine: JavaEngine, args: argparse.Namespace) -> int:
    """Returns how many sentences a timed run needs."""
    count = FIRST_SENTENCES
    sample = engine.count(count)
    end = time.monotonic() + args.warm_up
    while time.monotonic() < end:
        count = fill(args.seconds, count, sample)
        sample = engine.count(count)
    return fill(args.seconds, count, sample)


def compare(row: Row, name: str, workers: int, text: Text, args: argparse.Namespace) -> None:
    rival, trial = row.value.beside, 10 * FIRST_SENTENCES
    sizes = {"Freshet": fill(args.seconds, trial, run_freshet(text, workers, trial))}
    with java_engine(name, workers, text) as engine:
        sizes[rival] = warm_up(engine, args)
        runs = {
            "Freshet": partial(run_freshet, text, workers, sizes["Freshet"]),
            rival: partial(engine.count, sizes[rival]),
        }
        samples = harness.alternate(runs, args.rounds)

    # The runs are alike in length, not in words, so they are scaled to be compared.
    words = 100_000_000
    scaled = {
        side: [scale(sample, words / SENTENCE_WORDS / sizes[side]) for sample in samples[side]]
        for side in samples
    }
    print(f"\n{row.value.work}. {args.rounds} alternated rounds; CPU time for {words:,} words\n")
    harness.print_rates(scaled, words, "words")
    print()
    if row is Row.FLINK:
        taken = [json.loads(sample.output)["checkpoints"] for sample in samples[rival]]
        if sum(taken) == 0:
            raise harness.BenchmarkError("Flink took no checkpoint: raise --seconds")
        print(f"Flink's checkpoints in a run: {statistics.median(taken):g}")
    rows.report(row, harness.speed_ratios(scaled["Freshet"], scaled[rival]))


def scale(sample: Sample, factor: float) -> Sample:
    return replace(sample, seconds=sample.seconds * factor, cpu_seconds=sample.cpu_seconds * factor)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=COMPARISONS, action="append", help="run just these")
    parser.add_argument("--seconds", type=float, default=2.5, help="that a run should last")
    parser.add_argument("--warm-up", type=float, default=15, help="seconds of work for each JVM")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each engine")


def run(args: argparse.Namespace) -> None:
    if args.seconds <= 0 or args.rounds < 1:
        raise harness.BenchmarkError("--seconds and --rounds must be positive")
    with tempfile.TemporaryDirectory() as folder:
        text = write_text(Path(folder, "sentences"))
        for comparison in args.only or COMPARISONS:
            compare(*COMPARISONS[comparison], text, args)
