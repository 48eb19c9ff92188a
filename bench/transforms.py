"""Each transform's rate beside a pipeline with none, into the null sink."""

import argparse
import json
import statistics
import tempfile
from functools import partial
from pathlib import Path

import harness
from harness import BIN, Sample

targets = ["freshet", "null_sink"]

# Every record takes the whole of each transform, and the filter drops one in four.
TRANSFORMS: dict[str, dict[str, object]] = {
    "select": {"fields": ["id", "status", "user.name", "body"]},
    "drop": {"fields": ["message", "user.name"]},
    "rename": {"fields": {"status": "http.status", "price": "cost"}},
    "set": {"fields": {"origin": "shop", "user.checked": True}},
    "filter": {"keep": "status < 500 and user.name exists"},
    "convert": {"types": {"price": "number", "status": "text"}},
    "regex": {"pattern": r"^(?<method>[A-Z]+) (?<path>\S+) in (?<millis>\d+) ms$"},
    "strip_html": {"fields": ["body"]},
    "unique": {"fields": ["tags"]},
    "lua": {"script": "record.failed = record.status >= 500; record.user.name = id"},
}


def write_documents(file: Path, count: int) -> None:
    with file.open("w") as out:
        for n in range(count):
            out.write(
                f'{{"id":"doc-{n:08}","status":{(200, 304, 404, 502)[n % 4]},'
                f'"price":"{n % 997}.50","user":{{"id":{n % 9973},"name":"user-{n % 9973}"}},'
                f'"tags":["web","eu","web","t{n % 7}"],'
                f'"message":"GET /items/{n} in {n % 300} ms",'
                f'"body":"<p class=\\"lead\\">'
                f'Tea &amp; <b>cake</b> for {n % 12}</p><p>Caf&eacute;"}}\n'
            )


def measure(file: Path, documents: int, sink: harness.NullSink, name: str) -> Sample:
    pipeline = {
        "name": "bench",
        "elasticsearch": {"nodes": sink.url},
        "source": {"type": "file", "path": str(file), "id_field": "id"},
        "transforms": [{"type": name, **TRANSFORMS[name]}] if name in TRANSFORMS else [],
        "sink": {"type": "index", "index": "bench"},
    }
    with tempfile.TemporaryDirectory() as state:
        path = Path(state, "pipeline.yaml")
        path.write_text(json.dumps(pipeline))
        before = sink.documents_received()
        sample = harness.measure(
            [BIN / "freshet", "run", path, "--once", "--state-dir", state, "--json"]
        )
    received = sink.documents_received() - before
    report = json.loads(sample.output)
    dropped = documents // 4 if name == "filter" else 0
    if not received == report["indexed"] == documents - dropped or report["skipped"] != dropped:
        raise harness.BenchmarkError(f"{name}: the sink received {received}, after {sample.output}")
    return sample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--documents", type=int, default=500_000, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each pipeline")


def run(args: argparse.Namespace) -> None:
    if args.documents < 1 or args.rounds < 1:
        raise harness.BenchmarkError("--documents and --rounds must be at least 1")
    with harness.null_sink() as sink, tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "documents.ndjson")
        write_documents(file, args.documents)
        size = file.stat().st_size // args.documents
        job = partial(measure, file, args.documents, sink)
        rivals = {name: partial(job, name) for name in ("none", *TRANSFORMS)}
        samples = harness.alternate(rivals, args.rounds)
    print(f"{args.documents:,} documents of {size} bytes, {args.rounds} alternated rounds\n")
    harness.print_rates(samples, args.documents, "documents")
    print("\n| Transform | Rate / none, median (range) | CPU ns that it adds to a record |")
    print("|---|---|---|")
    cpu = {name: statistics.median(s.cpu_seconds for s in runs) for name, runs in samples.items()}
    for name in TRANSFORMS:
        ratios = harness.spread(harness.speed_ratios(samples[name], samples["none"]))
        print(f"| {name} | {ratios} | {(cpu[name] - cpu['none']) / args.documents * 1e9:.0f} |")
