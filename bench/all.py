"""Every comparison that has a target, in turn, and then their chart."""

import argparse
import os
import shlex
import subprocess
from pathlib import Path

import chart
import harness
import rows
import tuples
from harness import ROOT

targets: list[str] = []

BENCHMARKS = ["loaders", "server", "tuples", "engines", "latency"]
NEEDS_SERVER = {"server"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only", nargs="+", choices=BENCHMARKS, help="run just these, and keep the other results"
    )
    tuples.add_rival_argument(parser)
    parser.add_argument(
        "--results", type=Path, default=ROOT / "build/speed.ndjson", help="where rows are gathered"
    )
    parser.add_argument("--output", type=Path, default=chart.DEFAULT_OUTPUT, help="an SVG file")


def run(args: argparse.Namespace) -> None:
    args.results.parent.mkdir(parents=True, exist_ok=True)
    args.results.open("a" if args.only else "w").close()
    variables = os.environ | {rows.VARIABLE: str(args.results.resolve())}
    rivals = [f"--rival={name}={shlex.join(program)}" for name, program in args.rival or ()]
    failed = []
    for name in args.only or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        command = [str(ROOT / "bench/run"), name, *(rivals if name == "tuples" else ())]
        if name in NEEDS_SERVER and not os.environ.get("FRESHET_TEST_URL"):
            command.insert(0, str(ROOT / "scripts/with-opensearch"))
        if subprocess.run(command, env=variables).returncode != 0:
            failed.append(name)
    print("\n## All rows\n")
    chart.write(args.results, args.output)
    if failed:
        raise harness.BenchmarkError(f"these failed: {', '.join(failed)}")
