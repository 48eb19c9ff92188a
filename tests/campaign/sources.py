"""Each source: how a pipeline names it, and how changes get into it."""

import json
import os
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Literal, override
from urllib.parse import parse_qs, urlsplit

import harness

from . import clock
from .link import HOST
from .oracle import Change


class Source(ABC):
    deletes = True
    rereadable = True
    """Whether a recreated index gets all of the input again."""
    port: int | None = None
    keys: dict[str, object]

    @abstractmethod
    def write(self, changes: Sequence[Change]) -> None:
        """May block while the source's server is away."""

    def close(self) -> None:  # noqa: B027
        """Raises an error unless all that was written is stored."""


class Files(Source):
    """A log that is rotated by renaming."""

    deletes = False

    def __init__(self, _name: str, folder: Path) -> None:
        self._file = folder / "input.ndjson"
        self._file.touch()
        self._writes = 0
        self.keys = {"type": "file", "path": f"{self._file}*", "format": "ndjson"}

    @override
    def write(self, changes: Sequence[Change]) -> None:
        self._writes += 1
        if self._writes % 60 == 0:
            self._file.rename(f"{self._file}.{self._writes:06}")
        with self._file.open("a") as file:
            file.writelines(json.dumps(change.document) + "\n" for change in changes)


class Feed(Source):
    PAGE_ITEMS = 50

    def __init__(self, _name: str, _folder: Path) -> None:
        self._items: list[object] = []
        page_from = self._page_from

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                since = parse_qs(urlsplit(self.path).query).get("since", ["0"])
                body = json.dumps(page_from(int(since[0]))).encode()
                self.send_response_only(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            @override
            def handle(self) -> None:
                with suppress(ConnectionError):
                    super().handle()

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.port = self._server.server_port
        self.keys = {
            "type": "feed",
            "url": f"http://{HOST}:{self.port}/changes",
            "every": "500ms",
            "since_parameter": "since",
            "cursor": "until",
            "next": "next",
            "items": "items",
            "document": "document",
        }

    def _page_from(self, start: int) -> object:
        items = self._items[start : start + self.PAGE_ITEMS]
        end = start + len(items)
        link = f"/changes?since={end}" if end < len(self._items) else None
        return {"items": items, "until": end, "next": link}

    @override
    def write(self, changes: Sequence[Change]) -> None:
        self._items += [
            {"action": "delete", "id": change.id}
            if change.amount is None
            else {"action": "index", "document": change.document}
            for change in changes
        ]

    @override
    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class Queue(Source):
    rereadable = False

    def __init__(
        self, kind: Literal["amqp", "kafka"], name: str, _folder: Path, *, versions: bool = False
    ) -> None:
        address = os.environ[f"FRESHET_TEST_{kind.upper()}"]
        self.port = int(address.rpartition(":")[2])
        self._versions = versions
        if kind == "amqp":
            self.keys = {"type": kind, "url": address, "queue": name}
        else:
            self.keys = {"type": kind, "brokers": address, "topic": name}
            clock.wait_for("a topic", partial(self._create_topic, address, name))
        if versions:
            self.keys["version_field"] = "number"
        command = [harness.BIN / "campaign_producer", kind, address, name]
        clock.wait_for("the broker", partial(self._connect, command))

    @staticmethod
    def _create_topic(address: str, name: str) -> bool:
        made = subprocess.run(
            [harness.BIN / "create_topic", address, name, "3"], capture_output=True, text=True
        )
        return made.returncode == 0 or "already exists" in made.stderr

    def _connect(self, command: harness.Command) -> bool:
        pipe = subprocess.PIPE
        self._producer = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        assert self._producer.stdout is not None
        return bool(self._producer.stdout.readline())

    @override
    def write(self, changes: Sequence[Change]) -> None:
        assert self._producer.stdin is not None
        for change in changes:
            document = "" if change.amount is None else " " + json.dumps(change.document)
            version = change.number if self._versions else -1
            self._producer.stdin.write(f"{change.id} {version}{document}\n")
        self._producer.stdin.flush()

    @override
    def close(self) -> None:
        self._producer.communicate()
        if self._producer.returncode != 0:
            raise RuntimeError("the broker did not store all of the input")


class Table(Source):
    """With `sweeps`, rows are really deleted. Without, no sweep can hide what a poll has missed."""

    def __init__(
        self, kind: Literal["postgresql", "mysql"], name: str, _folder: Path, *, sweeps: bool
    ) -> None:
        server = urlsplit(os.environ[f"FRESHET_TEST_{kind.upper()}"])
        self.port = server.port
        self._table = name.replace("-", "_")
        self._sweeps = sweeps
        self._client: subprocess.Popen[str] | None = None
        if kind == "postgresql":
            database, time_type, self._now = "postgres", "timestamptz", "clock_timestamp()"
            flags = ["--no-psqlrc", "--quiet", "--tuples-only", "--set=ON_ERROR_STOP=1"]
            self._command = ["psql", *flags, f"{server.geturl()}/{database}"]
        else:
            database, time_type, self._now = "campaign", "datetime(6)", "utc_timestamp(6)"
            self._command = ["mariadb", "--no-defaults", "--unbuffered", "--skip-reconnect"]
            self._command += ["--skip-column-names", f"--host={HOST}", f"--port={server.port}"]
            self._command += [f"--user={server.username}", f"--password={server.password}"]
            self._execute(f"create database if not exists {database};")
            self.close()
            self._command.append(database)
        self._execute(
            f"create table if not exists {self._table} (id varchar(40) primary key, number int,"
            f" amount text, changed {time_type});"
            f"create index if not exists {self._table}_changed on {self._table} (changed);"
        )
        self.keys = {
            "type": "sql",
            "database": f"{server.geturl()}/{database}",
            "query": f"select *, amount is null as deleted from {self._table}",
            "key": "id",
            "changed_column": "changed",
            "deleted_column": "deleted",
            "every": "1s",
            "overlap": "2s",
            **({"sweep_every": "5s", "tolerance": "100%"} if sweeps else {"sweep": False}),
        }

    @override
    def write(self, changes: Sequence[Change]) -> None:
        statements = []
        for change in changes:
            statements.append(f"delete from {self._table} where id = '{change.id}';")
            if change.amount is not None or not self._sweeps:
                amount = "null" if change.amount is None else f"'{change.amount}'"
                values = f"'{change.id}', {change.number}, {amount}, {self._now}"
                statements.append(f"insert into {self._table} values ({values});")
        self._execute("".join(["begin;", *statements, "commit;"]))

    def _execute(self, statements: str) -> None:
        """They are repeated if the connection is lost."""
        clock.wait_for("the database", partial(self._attempt, statements))

    def _attempt(self, statements: str) -> bool:
        pipe = subprocess.PIPE
        client = self._client = self._client or subprocess.Popen(
            self._command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        assert client.stdin is not None and client.stdout is not None
        with suppress(BrokenPipeError):
            print(statements, "select 'done';", sep="\n", file=client.stdin, flush=True)
            if any(line.strip() == "done" for line in client.stdout):
                return True
        self.close()
        return False

    @override
    def close(self) -> None:
        if self._client:
            with suppress(BrokenPipeError):
                self._client.communicate()
        self._client = None


@dataclass(frozen=True)
class Scenario:
    name: str
    make_source: Callable[[str, Path], Source]
    sink: Literal["ids", "derived ids", "totals"] = "ids"


# The scenarios of one kind take turns.
SCENARIOS = {
    "files": [Scenario("files", Files), Scenario("files-without-ids", Files, "derived ids")],
    "feed": [Scenario("feed", Feed)],
    "amqp": [
        Scenario("amqp", partial(Queue, "amqp")),
        Scenario("amqp-with-versions", partial(Queue, "amqp", versions=True)),
    ],
    "kafka": [Scenario("kafka", partial(Queue, "kafka"))],
    "sql": [
        Scenario("postgresql", partial(Table, "postgresql", sweeps=False)),
        Scenario("mariadb-with-sweeps", partial(Table, "mysql", sweeps=True)),
        Scenario("postgresql-with-sweeps", partial(Table, "postgresql", sweeps=True)),
        Scenario("mariadb", partial(Table, "mysql", sweeps=False)),
    ],
    "counts": [
        Scenario("counts-of-files", Files, "totals"),
        Scenario("counts-of-kafka", partial(Queue, "kafka"), "totals"),
    ],
}
