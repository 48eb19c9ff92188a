"""Each queue source into the null sink, against its client library consuming and discarding."""

import argparse
import json
import os
import statistics
import tempfile
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import harness
from harness import BIN, Sample

targets = ["freshet", "null_sink", "generate_documents", "bare_amqp", "bare_kafka", "create_topic"]

type Step = Mapping[str, object]


def new_name() -> str:
    return f"bench-{uuid.uuid4().hex}"


def run_pipeline(**pipeline: object) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pipeline.json")
        file.write_text(json.dumps({"name": new_name(), **pipeline}))
        return harness.measure(
            [BIN / "freshet", "run", file, "--once", "--state-dir", folder, "--json"]
        )


@dataclass(frozen=True)
class Job:
    file: Path
    documents: int
    sink: harness.NullSink

    def fill(self, queue: Step) -> None:
        source = {"type": "file", "path": str(self.file), "id_field": "id"}
        self.expect_all(json.loads(run_pipeline(source=source, sink=queue).output)["read"])

    def freshet(self, queue: Step) -> Sample:
        before = self.sink.documents_received()
        sample = run_pipeline(
            elasticsearch={"nodes": self.sink.url},
            source=queue,
            sink={"type": "index", "index": "bench"},
        )
        self.expect_all(json.loads(sample.output)["indexed"])
        self.expect_all(self.sink.documents_received() - before)
        return sample

    def bare(self, command: harness.Command) -> Sample:
        sample = harness.measure([*command, str(self.documents)])
        self.expect_all(int(sample.output))
        return sample

    def expect_all(self, count: int) -> None:
        if count != self.documents:
            raise harness.BenchmarkError(f"{count} of {self.documents} documents arrived")


type Rivals = dict[str, Callable[[], Sample]]


def kafka_rivals(job: Job, brokers: str) -> Rivals:
    """Each run is a new group, which reads the same topic."""
    topic = new_name()
    harness.measure([BIN / "create_topic", brokers, topic, "4"])
    queue = {"type": "kafka", "brokers": brokers, "topic": topic}
    job.fill(queue)
    return {
        "librdkafka": lambda: job.bare([BIN / "bare_kafka", brokers, topic, new_name()]),
        "freshet": lambda: job.freshet(queue),
    }


def amqp_rivals(job: Job, url: str) -> Rivals:
    """Each run empties the queue, so it is filled before each."""
    name = new_name()
    queue = {"type": "amqp", "url": url, "queue": name}
    parts = urlsplit(url)
    os.environ["PASSWORD"] = parts.password or ""

    def bare() -> Sample:
        job.fill(queue)
        address = f"{parts.hostname}:{parts.port}"
        return job.bare([BIN / "bare_amqp", address, parts.username or "", name])

    def freshet() -> Sample:
        job.fill(queue)
        return job.freshet(queue)

    return {"Proton": bare, "freshet": freshet}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kafka-documents", type=int, default=3_000_000, help="in each timed run")
    parser.add_argument("--amqp-documents", type=int, default=50_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each program")


def run(args: argparse.Namespace) -> None:
    if min(args.kafka_documents, args.amqp_documents, args.rounds) < 1:
        raise harness.BenchmarkError("the numbers of documents and rounds must be at least 1")
    brokers = [
        ("Kafka", os.environ.get("FRESHET_TEST_KAFKA"), kafka_rivals, args.kafka_documents),
        ("AMQP", os.environ.get("FRESHET_TEST_AMQP"), amqp_rivals, args.amqp_documents),
    ]
    if not any(address for _, address, _, _ in brokers):
        raise harness.BenchmarkError(
            "it needs a broker: run it inside scripts/with-kafka, with-rabbitmq or with-artemis"
        )
    for title, address, make_rivals, documents in brokers:
        if not address:
            continue
        with harness.null_sink() as sink, harness.generated_documents(documents) as file:
            rivals = make_rivals(Job(file, documents, sink), address)
            samples = harness.alternate(rivals, args.rounds)
        print(f"{title}: {documents:,} documents, {args.rounds} alternated rounds\n")
        harness.print_rates(samples, documents, "documents")
        print()
        for name, runs in samples.items():
            rate = documents / statistics.median(sample.seconds for sample in runs)
            print(f"{name}: {rate:,.0f} documents/s")
        yardstick = next(iter(samples))
        ratios = harness.speed_ratios(samples["freshet"], samples[yardstick])
        print(f"freshet / {yardstick}: {harness.spread(ratios)}\n", flush=True)
