"""Loads NDJSON through elasticsearch-py's bulk helper: FILE URL PROCESSES CHUNK_SIZE.

It parses each line with orjson, takes the id from it, and sends its bytes as they are. Processes
share the file, since the threads of `parallel_bulk` would share one core.
"""

import json
import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import orjson  # type: ignore[import-not-found]
from elasticsearch import Elasticsearch, helpers, serializer  # type: ignore[import-not-found]


class OrjsonSerializer(serializer.JsonSerializer):  # type: ignore[misc]
    json_dumps = staticmethod(orjson.dumps)
    json_loads = staticmethod(orjson.loads)


def action(line: bytes) -> tuple[dict[str, object], bytes]:
    return {"index": {"_id": orjson.loads(line)["id"]}}, line


def load_share(file: Path, url: str, processes: int, chunk_size: int, share: int) -> int:
    client = Elasticsearch(url, serializer=OrjsonSerializer())
    with file.open("rb") as lines:
        results: Iterator[tuple[bool, object]] = helpers.streaming_bulk(
            client,
            islice(lines, share, None, processes),
            chunk_size=chunk_size,
            expand_action_callback=action,
            index="bench",
            filter_path="errors,items.*.status,items.*.error",
        )
        return sum(ok for ok, _ in results)


def main() -> None:
    file, url, processes, chunk_size = sys.argv[1:]
    load = partial(load_share, Path(file), url, int(processes), int(chunk_size))
    with multiprocessing.get_context("fork").Pool(int(processes)) as pool:
        start = time.perf_counter()
        indexed = sum(pool.map(load, range(int(processes))))
        seconds = time.perf_counter() - start
    cpu_seconds = os.times().children_user + os.times().children_system
    print(json.dumps({"indexed": indexed, "seconds": seconds, "cpu_seconds": cpu_seconds}))


if __name__ == "__main__":
    main()
