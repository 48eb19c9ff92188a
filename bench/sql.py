"""A SQL pipeline's first load from PostgreSQL into the null sink, against COPY and PGSync."""

import argparse
import os
import secrets
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import harness
from harness import BIN, Sample

targets = ["freshet", "null_sink"]

FILES = Path(__file__).with_suffix("")


def psql(url: str, *words: str | Path) -> harness.Command:
    return [
        "psql",
        "--no-psqlrc",
        "--quiet",
        "--set=ON_ERROR_STOP=1",
        "-o",
        os.devnull,
        *words,
        url,
    ]


@contextmanager
def new_database() -> Iterator[str]:
    server = os.environ.get("FRESHET_TEST_POSTGRESQL")
    if not server:
        raise harness.BenchmarkError("it needs a database: scripts/with-databases bench/run sql")
    name = f"bench_{secrets.token_hex(8)}"
    harness.measure(psql(f"{server}/postgres", "-c", f"create database {name}"))
    try:
        yield f"{server}/{name}"
    finally:
        harness.measure(psql(f"{server}/postgres", "-c", f"drop database {name} with (force)"))


def install_pgsync() -> Path:
    """Returns its Python, which is 3.14 since some of what it pins has no build for 3.15."""
    venv = harness.ROOT / "build/pgsync"
    if not (venv / "bin/pgsync").exists():
        subprocess.run(["python3.14", "-m", "venv", "--clear", venv], check=True)
        requirements = FILES / "requirements.txt"
        subprocess.run([venv / "bin/pip", "install", "--quiet", "-r", requirements], check=True)
    return venv / "bin/python"


@dataclass(frozen=True)
class Rivals:
    database: str
    sink: harness.NullSink

    def copy(self) -> Sample:
        return harness.measure(psql(self.database, "-c", "copy flat to stdout"))

    def freshet(self, pipeline: str, rows: int) -> Sample:
        variables = {"DATABASE_URL": self.database, "SINK_URL": self.sink.url}
        with tempfile.TemporaryDirectory() as state:
            flags = ["--once", f"--state-dir={state}"]
            return self.measure(variables, [BIN / "freshet", "run", FILES / pipeline, *flags], rows)

    def pgsync(self, python: Path, rows: int) -> Sample:
        url = urlsplit(self.database)
        with tempfile.TemporaryDirectory() as state:
            variables = {
                "PG_HOST": url.hostname,
                "PG_PORT": url.port,
                "PG_USER": url.username,
                "PG_PASSWORD": url.password,
                "PG_DATABASE": url.path.removeprefix("/"),
                "OPENSEARCH": "true",
                "ELASTICSEARCH_URL": self.sink.url,
                "ELASTICSEARCH_HTTP_COMPRESS": "false",  # as for Freshet, and faster on loopback
                "CHECKPOINT_PATH": state,
                "REDIS_URL": f"unix://{state}/none",  # a first load uses none
            }
            return self.measure(variables, [python, FILES / "pgsync_once.py"], rows)

    def measure(
        self, variables: Mapping[str, object], command: harness.Command, rows: int
    ) -> Sample:
        before = self.sink.documents_received()
        settings = [f"{name}={value}" for name, value in variables.items()]
        sample = harness.measure(["env", *settings, *command])
        if (received := self.sink.documents_received() - before) != rows:
            raise harness.BenchmarkError(f"the sink got {received} of {rows} from {command[0]}")
        return sample


def report(title: str, samples: Mapping[str, Sequence[Sample]], rows: int) -> None:
    print(f"\n{rows:,} {title}; the database's own CPU time is not counted\n")
    harness.print_rates(samples, rows, "rows")
    print()
    for name, runs in samples.items():
        print(f"{name}: {harness.spread([run.seconds for run in runs])} s")
    rival = next(name for name in samples if name != "freshet")
    ratios = harness.speed_ratios(samples["freshet"], samples[rival])
    print(f"freshet / {rival}: {harness.spread(ratios)}", flush=True)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the flat table")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs on the flat table")
    parser.add_argument(
        "--articles", type=int, default=200_000, help="with three tags each; 0 skips PGSync"
    )


def run(args: argparse.Namespace) -> None:
    if args.rows < 1 or args.rounds < 1 or args.articles < 0:
        raise harness.BenchmarkError("--rows and --rounds must be at least 1, and --articles 0")
    with new_database() as database, harness.null_sink() as sink:
        sizes = [f"--set=rows={args.rows}", f"--set=articles={args.articles}"]
        harness.measure(psql(database, *sizes, "-f", FILES / "tables.sql"))
        rivals = Rivals(database, sink)
        flat: dict[str, Callable[[], Sample]] = {
            "COPY": rivals.copy,
            "freshet": partial(rivals.freshet, "flat.yaml", args.rows),
        }
        report("flat rows", harness.alternate(flat, args.rounds), args.rows)

        if args.articles > 0:
            # One round each, since PGSync's is long. Freshet goes first, on the colder cache.
            samples = {
                "freshet": [rivals.freshet("articles.yaml", args.articles)],
                "PGSync": [rivals.pgsync(install_pgsync(), args.articles)],
            }
            report("articles with their tags", samples, args.articles)
