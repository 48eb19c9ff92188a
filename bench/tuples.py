"""Spout, map and sink on an integer and 100 bytes of text, against programs that you name."""

import argparse
import dataclasses
import json
import shlex
from functools import partial

import harness
import rows
from harness import BIN, Sample
from rows import Row

targets = ["engine"]

TEXT_BYTES = 100
CHARTED_RIVAL = "WindFlow"
RIVAL_HELP = f"""a program to run beside Freshet, as `PROGRAM chained|threads TUPLES`; it does the
work of bench/engine.cpp and prints the same. The targets apply to one named {CHARTED_RIVAL}"""


def checked(sample: Sample, expected_sum: int) -> Sample:
    """The sample, with the span that the program itself timed."""
    try:
        result = json.loads(sample.output)
        seconds, found = float(result["seconds"]), result["sum"]
    except (ValueError, KeyError, TypeError) as error:
        raise harness.BenchmarkError(f"not a result: {sample.output[:500]!r}") from error
    if found != expected_sum or not seconds > 0:
        raise harness.BenchmarkError(f"expected a sum of {expected_sum}: {sample.output.strip()}")
    return dataclasses.replace(sample, seconds=seconds)


def pass_tuples(program: harness.Command, topology: str, tuples: int) -> Sample:
    sample = harness.measure([*program, topology, str(tuples)])
    return checked(sample, tuples * (tuples + 1) // 2 + tuples * TEXT_BYTES)


def named_program(text: str) -> tuple[str, list[str]]:
    name, _, program = text.partition("=")
    if not name or not program.strip():
        raise argparse.ArgumentTypeError("it must be NAME=PROGRAM")
    return name, shlex.split(program)


def add_rival_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rival", type=named_program, action="append", metavar="NAME=PROGRAM", help=RIVAL_HELP
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tuples", type=int, default=20_000_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=7, help="timed runs of each program")
    add_rival_argument(parser)


def run(args: argparse.Namespace) -> None:
    if args.tuples < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--tuples and --rounds must be at least 1")
    rivals = dict(args.rival or ())
    comparisons = [
        (Row.CHAINED, "chained", {"Freshet": "chained", "Freshet, acked": "chained-acked"}),
        (Row.THREADS, "threads", {"Freshet": "threads"}),
    ]
    for row, topology, ours in comparisons:
        runs = {
            name: partial(pass_tuples, [BIN / "engine"], variant, args.tuples)
            for name, variant in ours.items()
        }
        for name, program in rivals.items():
            runs[name] = partial(pass_tuples, program, topology, args.tuples)
        samples = harness.alternate(runs, args.rounds)
        print(f"\n{row.value.work}. {args.tuples:,} tuples, {args.rounds} alternated rounds\n")
        harness.print_rates(samples, args.tuples, "tuples")
        print(flush=True)
        for name in rivals:
            ratios = harness.speed_ratios(samples["Freshet"], samples[name])
            if name == CHARTED_RIVAL:
                rows.report(row, ratios)
            else:
                print(f"Freshet / {name}: {harness.spread(ratios)}")
