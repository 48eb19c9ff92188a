"""The comparisons that have a speed target, and the file in which their results are gathered."""

import json
import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import harness

VARIABLE = "FRESHET_BENCH_ROWS"


@dataclass(frozen=True)
class Goal:
    work: str
    beside: str
    target: float
    at_most: bool = False
    unit: str = "x"

    def margin(self, value: float) -> float:
        """How many times better than the target the value is: 1 or more meets it."""
        if not self.at_most:
            return value / self.target
        return self.target / value if value > 0 else float("inf")

    def describe_target(self) -> str:
        return f"{'at most' if self.at_most else 'at least'} {self.target:g}{self.unit}"

    def verdict(self, value: float) -> str:
        return "met" if self.margin(value) >= 1 else "missed"

    def describe(self, values: Sequence[float]) -> str:
        name = f"{self.work}, beside {self.beside}"
        if not values:
            return f"{name}: not measured"
        verdict = self.verdict(statistics.median(values))
        return f"{name}: {harness.spread(values)}; target {self.describe_target()}, {verdict}"


class Row(Enum):
    FLOOR = Goal("Load into a null sink", "the floor program", 1)
    LOADERS = Goal("Load into a null sink", "the fastest other loader", 3)
    BULKS = Goal("Load into OpenSearch", "prebuilt bulks", 0.95)
    ZIPF = Goal("Load of repeated ids into OpenSearch", "prebuilt bulks", 2)
    INDEX_BOLT = Goal("Index bolt into OpenSearch", "one request per tuple", 20)
    CHAINED = Goal("Spout, map, sink: chained", "WindFlow", 3)
    THREADS = Goal("Spout, map, sink: on threads, acked", "WindFlow, without acks", 2)
    STORM = Goal("Word count, one worker", "Apache Storm", 5)
    STORM_TWO_WORKERS = Goal("Word count, two workers", "Apache Storm", 5)
    FLINK = Goal("Word count, one worker", "Apache Flink", 2)
    LATENCY = Goal("p99 latency over three hops", "raw ZeroMQ", 2, at_most=True)
    IDLE = Goal("An idle topology", "one core", 1, at_most=True, unit="%")


def report(row: Row, values: Sequence[float]) -> None:
    """Prints a row, given its value in each round, and appends it to the file in VARIABLE."""
    print(row.value.describe(values), flush=True)
    if path := os.environ.get(VARIABLE):
        with Path(path).open("a") as file:
            print(json.dumps({"row": row.name, "values": list(values)}), file=file)


def read(path: Path) -> dict[Row, list[float]]:
    """The last result of each row in the file."""
    try:
        lines = map(json.loads, path.read_text().splitlines())
        return {Row[line["row"]]: [float(value) for value in line["values"]] for line in lines}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise harness.BenchmarkError(f"cannot read results from {path}: {error!r}") from error
