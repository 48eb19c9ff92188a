"""`freshet load` against the floor, both into the null sink."""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from harness import BIN, Sample

targets = ["freshet", "floor", "null_sink", "generate_documents"]


def measure_afresh(command: harness.Command) -> Sample:
    """Runs a program of Freshet's with no earlier state. Its output is its report."""
    with tempfile.TemporaryDirectory() as state:
        return harness.measure([*command, "--state-dir", state, "--json"])


def freshet_load(files: Sequence[Path], url: str, index: str, *flags: str | Path) -> Sample:
    target = ["--index", index, "--url", url, "--id-field", "id"]
    return measure_afresh([BIN / "freshet", "load", *files, *target, *flags])


def check_report(sample: Sample, records: int) -> None:
    report = json.loads(sample.output)
    accounted = report["indexed"] + report["skipped"]
    if not report["read"] == accounted == records:
        raise harness.BenchmarkError(f"the report is not of {records} records: {sample.output}")


@dataclass(frozen=True)
class Job:
    file: Path
    documents: int
    sink: harness.NullSink

    def floor(self) -> Sample:
        return self.measure([BIN / "floor", self.file, self.sink.url])

    def freshet(self, *flags: str) -> Sample:
        run = partial(freshet_load, [self.file], self.sink.url, "bench", *flags)
        return self.counted("freshet", run)

    def measure(self, command: harness.Command) -> Sample:
        return self.counted(str(command[0]), partial(harness.measure, command))

    def counted(self, program: str, run: Callable[[], Sample]) -> Sample:
        before = self.sink.documents_received()
        sample = run()
        received = self.sink.documents_received() - before
        reported = json.loads(sample.output)["indexed"]
        if not received == reported == self.documents:
            raise harness.BenchmarkError(
                f"of {self.documents} documents, {program} reported {reported} "
                f"and the sink received {received}"
            )
        return sample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--documents", type=int, default=1_000_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=11, help="timed runs of each program")
    parser.add_argument(
        "--memory-documents",
        type=int,
        default=10_000_000,
        help="in the last run, for peak memory; each takes 263 bytes in TMPDIR, and 0 skips it",
    )


def run(args: argparse.Namespace) -> None:
    if args.documents < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--documents and --rounds must be at least 1")
    with harness.null_sink() as sink:
        with harness.generated_documents(args.documents) as file:
            job = Job(file, args.documents, sink)
            samples = harness.alternate({"floor": job.floor, "freshet": job.freshet}, args.rounds)
        print(f"{args.documents:,} documents, {args.rounds} alternated rounds\n")
        harness.print_rates(samples, args.documents, "documents")
        ratios = harness.speed_ratios(samples["freshet"], samples["floor"])
        print(f"\nfreshet / floor: {harness.spread(ratios)}", flush=True)

        if args.memory_documents > 0:
            with harness.generated_documents(args.memory_documents) as file:
                sample = Job(file, args.memory_documents, sink).freshet()
            print(f"Peak RSS at {args.memory_documents:,} documents: {sample.peak_mib:.1f} MiB")
