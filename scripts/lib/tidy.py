"""Runs clang-tidy on C++ files, and remembers by content which units passed.

Run it from the root of the checkout. A header is checked through a unit that includes it.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

TIDY = "clang-tidy-22"
CLANG = "clang++-22"
ROOT = Path.cwd()
# Warnings are GCC's job. RapidJSON's document.h has a template member that must stay unparsed.
CLANG_FLAGS = ["-w", "-fdelayed-template-parsing"]


def run(command: list[str], directory: Path = ROOT) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=directory, input="", capture_output=True, text=True, errors="replace"
    )


@cache
def standard_library_flags(compiler: str) -> list[str]:
    """Points clang at the compiler's libstdc++ in place of the system's."""
    report = run([compiler, "-x", "c++", "-E", "-v", "-"]).stderr
    search_path = report.split("<...> search starts here:")[1].split("End of search list")[0]
    folders = [Path(line.strip()).resolve() for line in search_path.strip().splitlines()]
    return ["-nostdinc++", *(f"-isystem{folder}" for folder in folders if "c++" in folder.parts)]


@cache
def tool_version() -> str:
    return run([TIDY, "--version"]).stdout


@dataclass
class Unit:
    source: Path
    directory: Path
    compiler: str
    flags: list[str]

    @cached_property
    def inputs(self) -> set[Path]:
        """The source and the project's headers in it; empty if it cannot be preprocessed."""
        result = run([self.compiler, *self.flags, "-MM", str(self.source)], self.directory)
        if result.returncode != 0:
            return set()
        names = shlex.split(result.stdout.replace("\\\n", " "))[1:]
        return {(self.directory / name).resolve() for name in names}

    def command(self) -> list[str]:
        flags = [*self.flags, *CLANG_FLAGS, *standard_library_flags(self.compiler)]
        return [TIDY, "--quiet", str(self.source), "--", *flags]

    def fingerprint(self) -> str:
        """Covers all that decides the verdict, and not where the checkout is."""
        configs = {
            folder / ".clang-tidy"
            for path in self.inputs
            for folder in path.parents
            if folder.is_relative_to(ROOT)
        }
        files = sorted(self.inputs | set(filter(Path.exists, configs)))
        contents = [f"{path} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in files]
        text = "\n".join([tool_version(), *self.command(), *contents])
        return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


class Preambles:
    """The library headers that most units include, parsed once for each set of language flags.

    The build does without them, so it still finds a missing include.
    """

    STANDARD = """algorithm array chrono deque filesystem format functional map memory mutex
        optional ranges span stop_token string thread vector"""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._made: dict[tuple[str, ...], Path] = {}
        self._lock = threading.Lock()

    def flags_for(self, unit: Unit) -> list[str]:
        headers = self.STANDARD.split()
        if any(flag.startswith("-DGTEST") for flag in unit.flags):
            headers.append("gmock/gmock.h")
        language = ("-std", "-O", "-f", "-pthread", "-DNDEBUG", "-DGTEST")
        recipe = (
            *(flag for flag in unit.flags if flag.startswith(language)),
            *standard_library_flags(unit.compiler),
            *(f"-include{header}" for header in headers),
        )
        with self._lock:
            if recipe not in self._made:
                self._made[recipe] = self._make(recipe)
            return ["-include-pch", str(self._made[recipe])]

    def _make(self, recipe: tuple[str, ...]) -> Path:
        source = self._folder / f"{len(self._made)}.hpp"
        source.touch()
        output = source.with_suffix(".pch")
        subprocess.run(
            [CLANG, "-w", "-fpch-instantiate-templates", *recipe, source, "-o", output], check=True
        )
        return output


def read_units(build: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        compiler, *arguments = shlex.split(entry["command"])
        if not source.is_relative_to(build):
            flags = arguments[: arguments.index("-o")]
            units[source] = Unit(source, Path(entry["directory"]), compiler, flags)
    return units


def find_includer(header: Path, units: list[Unit]) -> Unit | None:
    """The nearest unit that includes the header."""

    def nearness(unit: Unit) -> tuple[int, bool]:
        return len(os.path.commonpath([header, unit.source])), header.stem == unit.source.stem

    candidates = sorted(units, key=nearness, reverse=True)
    return next((unit for unit in candidates if header in unit.inputs), None)


def check(unit: Unit, passes: Path, preambles: Preambles) -> bool:
    fingerprint = unit.fingerprint()
    if (passes / fingerprint).exists():
        return True
    start = time.monotonic()
    result = run(unit.command() + preambles.flags_for(unit), unit.directory)
    report = f"clang-tidy {unit.source.relative_to(ROOT)} ({time.monotonic() - start:.1f} s)\n"
    passed = result.returncode == 0
    print(report if passed else report + result.stdout + result.stderr, end="", flush=True)
    # A file that was edited meanwhile has not been checked as it was fingerprinted.
    if passed and unit.inputs and unit.fingerprint() == fingerprint:
        (passes / fingerprint).touch()
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)

    units = read_units(args.build.resolve())
    files = [path.resolve() for path in args.files]
    chosen = [units[path] for path in files if path in units]
    unreached = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        preambles = Preambles(Path(folder))
        covered = {path for inputs in pool.map(lambda u: u.inputs, chosen) for path in inputs}
        for path in files:
            if path in units or path in covered:
                continue
            if unit := find_includer(path, list(units.values())):
                chosen.append(unit)
                covered |= unit.inputs
            else:
                unreached.append(path)
        verdicts = list(pool.map(lambda unit: check(unit, args.cache, preambles), chosen))

    for path in unreached:
        print(f"{path.relative_to(ROOT)}: no target compiles or includes it, so it is unchecked")
    return 0 if all(verdicts) and not unreached else 1


if __name__ == "__main__":
    sys.exit(main())
