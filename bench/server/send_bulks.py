"""Posts prebuilt bulks and refreshes the index: FILE URL INDEX CONNECTIONS BULK_SIZE.

The clock starts when the bulks are built. All writes to one id take one connection, in order, so
the index ends as the input applied in order.
"""

import http.client
import json
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import batched
from math import ceil
from pathlib import Path


def build_lanes(file: Path, connections: int, bulk_size: int) -> list[list[bytes]]:
    """Lanes get as many writes, and the bulks of a lane are of one size, so all end together."""
    lines = file.read_bytes().splitlines(keepends=True)
    ids = [line.split(b'"', 4)[3] for line in lines]  # The id is the first member.
    loads = [0] * connections
    lane_of = {}
    for key, writes in Counter(ids).most_common():
        lane_of[key] = loads.index(min(loads))
        loads[lane_of[key]] += writes
    lanes: list[list[bytes]] = [[] for _ in loads]
    for key, line in zip(ids, lines, strict=True):
        lanes[lane_of[key]].append(b'{"index":{"_id":"%s"}}\n%s' % (key, line))
    sizes = [(lane, ceil(len(lane) / ceil(len(lane) / bulk_size))) for lane in lanes if lane]
    return [[b"".join(part) for part in batched(lane, size, strict=False)] for lane, size in sizes]


def post(url: str, path: str, bodies: list[bytes]) -> None:
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=300)) as server:
        for body in bodies:
            server.request("POST", path, body, {"Content-Type": "application/x-ndjson"})
            response = server.getresponse()
            reply = json.load(response)
            if response.status != http.HTTPStatus.OK or reply.get("errors"):
                sys.exit(f"{path} gave {response.status}: {reply}")


def main() -> None:
    file, url, index, connections, bulk_size = sys.argv[1:]
    lanes = build_lanes(Path(file), int(connections), int(bulk_size))
    start, cpu_start = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(len(lanes)) as threads:
        list(threads.map(partial(post, url, f"/{index}/_bulk?filter_path=errors"), lanes))
    post(url, f"/{index}/_refresh", [b""])
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds}))


if __name__ == "__main__":
    main()
