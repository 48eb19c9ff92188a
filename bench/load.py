"""`freshet load` against the floor, both into the null sink."""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import BIN, Sample

targets = ["freshet", "floor", "null_sink", "generate_documents"]


@dataclass(frozen=True)
class Job:
    file: Path
    documents: int
    sink: harness.NullSink

    def floor(self) -> Sample:
        return self.measure([BIN / "floor", self.file, self.sink.url])

    def freshet(self, *flags: str) -> Sample:
        with tempfile.TemporaryDirectory() as state:
            target = ["--index", "bench", "--url", self.sink.url, "--id-field", "id", *flags]
            return self.measure(
                [BIN / "freshet", "load", self.file, *target, "--state-dir", state, "--json"]
            )

    def measure(self, command: harness.Command) -> Sample:
        before = self.sink.documents_received()
        sample = harness.measure(command)
        received = self.sink.documents_received() - before
        reported = json.loads(sample.output)["indexed"]
        if not received == reported == self.documents:
            raise harness.BenchmarkError(
                f"of {self.documents} documents, {command[0]} reported {reported} "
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
