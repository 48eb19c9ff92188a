"""The campaign's own requests to the search server."""

import http.client
import os
from collections.abc import Sequence
from typing import Any

import harness

from . import clock

# Searches refresh for themselves. A record whose `amount` is no number is refused.
TEMPLATE = {
    "index_patterns": ["campaign-*"],
    "template": {
        "settings": {"number_of_replicas": 0, "refresh_interval": -1, "max_result_window": 10**6},
        "mappings": {"dynamic": False, "properties": {"amount": {"type": "long"}}},
    },
}

type Document = dict[str, Any]


def url() -> str:
    return os.environ["FRESHET_TEST_URL"]


def call(method: str, path: str, body: object = None, *, unless: str | None = None) -> Any:
    """Repeats the request until it succeeds, or gives None for an error with `unless` in it."""
    reply, trouble = None, ""

    def answered() -> bool:
        nonlocal reply, trouble
        try:
            with harness.connect(url()) as server:
                reply = harness.call(server, method, path, body)
        except (OSError, http.client.HTTPException, harness.BenchmarkError) as error:
            trouble = str(error)
            return unless is not None and unless in trouble
        return True

    if not clock.holds_in_time(answered):
        raise clock.HangError(f"{method} {path} keeps failing: {trouble}")
    return reply


def prepare() -> None:
    call("PUT", "/_index_template/campaign", TEMPLATE)


def create(index: str) -> None:
    call("PUT", f"/{index}", unless="already")


def indices_behind(name: str) -> str:
    return ",".join(call("GET", f"/{name}/_settings/index.uuid", unless="index_not_found") or [])


def delete(name: str) -> None:
    if indices := indices_behind(name):
        call("DELETE", f"/{indices}", unless="index_not_found")


def exist(index: str, ids: Sequence[str]) -> list[bool]:
    reply = call("POST", f"/{index}/_mget?_source=false", {"ids": ids})
    return [document.get("found", False) for document in reply["docs"]]


def documents(index: str) -> dict[str, Document]:
    """By `_id`."""
    call("POST", f"/{index}/_refresh", unless="index_not_found")
    query = "size=1000000&allow_partial_search_results=false&ignore_unavailable=true"
    hits = call("GET", f"/{index}/_search?{query}")["hits"]["hits"]
    return {hit["_id"]: hit["_source"] for hit in hits}
