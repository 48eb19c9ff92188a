"""One pipeline under a steady input, kept alive as systemd would keep it."""

import json
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from . import clock, cluster, oracle
from .bounds import STOP_LIMIT_SECONDS
from .cluster import Document
from .sources import Scenario, Table
from .workers import Worker, start_workers, statuses_within

TICK_SECONDS = 0.4
CHANGES_A_TICK = 10


class ViolationError(Exception):
    """A promise was broken."""


@dataclass(frozen=True)
class Plan:
    name: str
    """Also seeds the input."""
    scenario: Scenario
    workers: int
    own_index: bool
    """Whether the user has made the index. Otherwise Freshet does, behind an alias if it can."""
    checkpoint_index: str
    folder: Path
    binary: Path


class Job:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.index = f"campaign-{plan.name}"
        self.workers: list[Worker] = []
        self.exits_are_expected = True
        """From a start, or a fault that may end a process, until the job is seen to run again."""
        self.order_may_be_unknown = False
        """A consumer may have got a queue's messages after a later one got those that follow."""
        self.forgotten_changes = 0
        """A source that cannot be read again owes the index nothing for this many."""
        self._all_workers: list[Worker] = []
        self._input_lock = threading.Lock()
        self._input_ended = threading.Event()
        self._feeding: Future[None] = Future()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        plan = self.plan
        plan.folder.mkdir()
        with ExitStack() as cleanup:
            self.source = plan.scenario.make_source(plan.name, plan.folder)
            cleanup.callback(self.source.close)
            self.input = oracle.Input(
                plan.name,
                repeats_ids=plan.scenario.sink != "derived ids",
                deletes=self.source.deletes and plan.scenario.sink == "ids",
            )
            if plan.own_index:
                cluster.create(self.index)
            self._pipeline = plan.folder / "pipeline.json"
            self._pipeline.write_text(json.dumps(self._definition(), indent=2))
            cleanup.callback(self._remove_workers)
            self.start_other_workers()
            feeder = threading.Thread(target=self._feed, daemon=True)
            feeder.start()
            cleanup.callback(feeder.join)
            cleanup.callback(self._input_ended.set)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def note(self, event: str) -> None:
        with (self.plan.folder / "journal").open("a") as journal:
            print(time.strftime("%T"), f"[{len(self.input.changes)}]", event, file=journal)

    def start_other_workers(self) -> None:
        """As on other hosts. The earlier workers are left as they are."""
        self.exits_are_expected = True
        self.workers = start_workers(self.plan.binary, self._pipeline, self.plan.workers)
        self._all_workers += self.workers
        self.note(f"started {[worker.account for worker in self.workers]}")

    def restart(self, worker: Worker) -> None:
        self.exits_are_expected = True
        worker.start()

    def run_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 1))
            self._supervise()

    def await_running(self) -> None:
        """Returns once records that are written now have reached the index, and no worker ended."""
        while not self._passes_marks():
            pass
        self.exits_are_expected = False

    def await_any_write(self) -> None:
        """For a job whose AMQP broker goes on giving some messages to a frozen consumer."""
        ids: list[str] = []

        def one_has_arrived() -> bool:
            ids.extend(self._write_marks(2))
            return any(self._indexed(ids))

        clock.wait_for("a new record to be indexed", one_has_arrived)

    def finish(self) -> None:
        """Ends the input, and compares before and after stopping the workers."""
        self._input_ended.set()
        self._feeding.result()
        self.await_running()

        def is_right() -> bool:
            self._supervise()
            return not self.differences()

        clock.holds_in_time(is_right, pause=3)
        self._demand_no_differences("while it ran")
        for worker in self.workers:
            worker.process.terminate()
        self.await_exits(self.workers)
        self._demand_no_differences("after it stopped")

    def await_exits(self, workers: list[Worker]) -> None:
        def have_ended() -> bool:
            return None not in statuses_within(1, workers)

        if not clock.holds_in_time(have_ended, STOP_LIMIT_SECONDS, pause=0):
            raise clock.HangError(f"a worker did not end within {STOP_LIMIT_SECONDS} s")
        for worker in workers:
            self._check_exit(worker)

    def differences(self) -> list[oracle.Difference]:
        changes = self.input.changes
        counts = self.plan.scenario.sink == "totals"
        expected = oracle.totals(changes) if counts else oracle.last_writes(changes)
        found = [self._essence(document) for document in cluster.documents(self.index).values()]
        letters = [self._dead_records(worker) for worker in self._all_workers]
        last = {change.id: change.number for change in changes}
        undecided = self.undecided_ids()

        def is_excused(difference: oracle.Difference) -> bool:
            forgotten = difference.kind == "lost" and last[difference.id] < self.forgotten_changes
            return forgotten or difference.id in undecided

        wrong = [each for each in oracle.compare(expected, found) if not is_excused(each)]
        return wrong + oracle.compare_letters(changes, letters)

    def undecided_ids(self) -> set[str]:
        """Those whose last change is a dead letter, since nothing told that it was the last."""
        if not self.order_may_be_unknown:
            return set()
        doubted = {
            (json.loads(letter["place"].split()[-1]), letter["original"].strip())
            for worker in self._all_workers
            for letter in worker.dead_letters()
            if "nothing tells which is newer" in letter["reason"]
        }
        last = {change.id: change for change in self.input.changes}
        return {
            id_
            for id_, change in last.items()
            if (id_, "" if change.amount is None else json.dumps(change.document)) in doubted
        }

    def _definition(self) -> object:
        plan = self.plan
        sink: dict[str, object] = {"type": "index", "index": self.index}
        if plan.scenario.sink == "totals":
            sink |= {"type": "aggregate", "group_by": "id", "sum": "amount"}
        elif plan.scenario.sink == "ids" and self.source.keys["type"] == "file":
            sink["id_field"] = "id"
        return {
            "name": plan.name,
            "parallelism": plan.workers,
            "elasticsearch": {"nodes": cluster.url(), "checkpoint_index": plan.checkpoint_index},
            "source": self.source.keys,
            "sink": sink,
        }

    def _feed(self) -> None:
        try:
            while not self._input_ended.wait(TICK_SECONDS):
                with self._input_lock:
                    self.source.write([self.input.add_random() for _ in range(CHANGES_A_TICK)])
            self._feeding.set_result(None)
        except Exception as error:
            self._feeding.set_exception(error)

    def _supervise(self) -> None:
        for worker in self.workers:
            if worker.process.poll() is None:
                continue
            self._check_exit(worker)
            if not self.exits_are_expected:
                raise ViolationError(f"a worker gave up: {worker.last_words()}")
            self.restart(worker)

    def _check_exit(self, worker: Worker) -> None:
        status = worker.process.returncode
        self.note(f"{worker.account} ended with status {status}: {worker.last_words()}")
        if status not in (0, 1, 3, -9, -15):
            raise ViolationError(f"a worker ended with status {status}: {worker.last_words()}")

    def _write_marks(self, count: int) -> list[str]:
        with self._input_lock:
            ids = [f"mark-{len(self.input.changes) + n}" for n in range(count)]
            self.source.write([self.input.add(id_, 0) for id_ in ids])
        return ids

    def _passes_marks(self) -> bool:
        ids = self._write_marks(6)
        processes = [worker.process for worker in self.workers]
        clock.wait_for("new records to be indexed", lambda: all(self._indexed(ids)))
        self._supervise()
        return processes == [worker.process for worker in self.workers]

    def _indexed(self, ids: list[str]) -> list[bool]:
        self._supervise()
        if self.plan.scenario.sink != "derived ids":
            return cluster.exist(self.index, ids)
        found = {document.get("id") for document in cluster.documents(self.index).values()}
        return [id_ in found for id_ in ids]

    def _essence(self, document: Document) -> Document:
        """Without what the source or the sink adds."""
        if isinstance(self.source, Table):
            document = document | {"amount": int(document["amount"])}
        added = ("freshet", "changed", "deleted")
        return {name: value for name, value in document.items() if name not in added}

    @staticmethod
    def _dead_records(worker: Worker) -> list[Document]:
        records = []
        for letter in worker.dead_letters():
            with suppress(ValueError):  # A delete has no document.
                record = json.loads(letter["original"])
                records.append(record.get("document", record))
        return records

    def _demand_no_differences(self, when: str) -> None:
        if differences := self.differences():
            (self.plan.folder / "differences").write_text("\n".join(map(str, differences)))
            raise ViolationError(f"{len(differences)} differences {when}, as {differences[0]}")

    def _remove_workers(self) -> None:
        for worker in self._all_workers:
            worker.remove()
