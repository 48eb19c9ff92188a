"""The faults. Each is over when its function returns."""

import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from random import Random
from urllib.parse import urlsplit

from . import clock, cluster, network
from .job import Job
from .link import HOST
from .workers import Worker, statuses_within

type Condition = Callable[[Job, Worker, Random], AbstractContextManager[None]]


def some_seconds(random: Random) -> float:
    """Now and then past the 4 s after which a link is lost, and the 10 s of a Kafka session."""
    return random.uniform(*random.choices([(0.2, 3), (4, 7), (11, 14)], [6, 3, 1])[0])


def kill(job: Job, random: Random) -> None:
    victims = random.sample(job.workers, random.choice([1, 1, len(job.workers)]))
    for worker in victims:
        worker.kill()
    time.sleep(random.uniform(0, 1))
    for worker in victims:
        job.restart(worker)


def freeze(job: Job, random: Random) -> None:
    process = random.choice(job.workers).process
    seconds = some_seconds(random)
    # A Kafka consumer that may have lost its partitions ends rather than write.
    job.exits_are_expected |= job.source.keys["type"] == "kafka" and seconds > 5
    process.send_signal(signal.SIGSTOP)
    job.run_for(seconds)
    process.send_signal(signal.SIGCONT)


def reset(job: Job, random: Random) -> None:
    for _ in range(random.randint(1, 5)):
        network.reset_connections(random.choice(job.workers).account)
        job.run_for(random.uniform(0, 0.5))


def replace_frozen(job: Job, random: Random) -> None:
    """The old workers wake after others have run, often with writes that they still hold."""
    old = job.workers
    with nullcontext() if random.random() < 0.3 else write_block(job, old[0], random):
        job.run_for(random.uniform(0.5, 2))
        for worker in old:
            worker.process.send_signal(signal.SIGSTOP)
    job.order_may_be_unknown = True
    job.start_other_workers()
    job.await_any_write()
    job.run_for(random.uniform(0, 3))
    for worker in old:
        worker.process.send_signal(signal.SIGCONT)
    # However little time they get to make amends, they must leave nothing stale.
    statuses_within(random.choice([0.3, 1, 8]), old)
    for worker in old:
        worker.kill()


def recreate_index(job: Job, random: Random) -> None:
    job.exits_are_expected = True
    cluster.delete(job.index)
    if not job.source.rereadable and job.plan.scenario.sink != "totals":
        job.forgotten_changes = len(job.input.changes)
    if random.random() < 0.5:
        cluster.create(job.index)


def cut_link(job: Job, worker: Worker, random: Random) -> AbstractContextManager[None]:
    choices = [[""], [f"dport {urlsplit(cluster.url()).port}"]]
    if job.source.port:
        choices.append([f"dport {job.source.port}"])
    if len(job.workers) > 1:
        choices.append([f"sport {worker.port}", *(f"dport {peer.port}" for peer in job.workers)])
    selectors = random.choice(choices)
    job.note(f"dropping {selectors}")
    return network.dropping(worker.account, selectors)


def some_indices(job: Job, random: Random) -> str:
    """Those behind the job's index or, now and then, its checkpoint index if it has one."""
    checkpoints = random.random() < 0.2 and cluster.indices_behind(job.plan.checkpoint_index)
    return checkpoints or cluster.indices_behind(job.index)


@contextmanager
def write_block(job: Job, _worker: Worker, random: Random) -> Iterator[None]:
    indices = some_indices(job, random)
    block = random.choice(["index.blocks.write", "index.blocks.read_only_allow_delete"])
    job.note(f"{block} on {indices}")
    cluster.call("PUT", f"/{indices}/_settings", {block: True})
    try:
        yield
    finally:
        cluster.call("PUT", f"/{indices}/_settings", {block: None})


@contextmanager
def closed_index(job: Job, _worker: Worker, random: Random) -> Iterator[None]:
    indices = some_indices(job, random)
    job.note(f"closing {indices}")
    cluster.call("POST", f"/{indices}/_close")
    try:
        yield
    finally:
        cluster.call("POST", f"/{indices}/_open")


def full_disk(job: Job, worker: Worker, _random: Random) -> AbstractContextManager[None]:
    job.exits_are_expected = True
    return worker.disk_full()


def unwritable_disk(job: Job, worker: Worker, _random: Random) -> AbstractContextManager[None]:
    job.exits_are_expected = True
    return worker.disk_unwritable()


def lasting(condition: Condition, job: Job, random: Random) -> None:
    """Half of these hit the source's worker. In a third, the worker also crashes and restarts."""
    worker = random.choice([job.workers[0], random.choice(job.workers)])
    seconds = some_seconds(random)
    with condition(job, worker, random):
        job.run_for(seconds / 2)
        if random.random() < 1 / 3:
            job.note(f"killing {worker.account}")
            job.order_may_be_unknown |= condition is cut_link
            worker.kill()
            job.restart(worker)
        job.run_for(seconds / 2)


@dataclass(frozen=True)
class Fault:
    name: str
    weight: int
    inject: Callable[[Job, Random], None]


FAULTS = [
    Fault("kill -9", 18, kill),
    Fault("SIGSTOP", 15, freeze),
    Fault("SIGSTOP and replacement", 7, replace_frozen),
    Fault("cut link", 17, partial(lasting, cut_link)),
    Fault("reset connections", 10, reset),
    Fault("write block", 7, partial(lasting, write_block)),
    Fault("closed index", 3, partial(lasting, closed_index)),
    Fault("recreated index", 3, recreate_index),
    Fault("full state directory", 7, partial(lasting, full_disk)),
    Fault("unwritable state directory", 7, partial(lasting, unwritable_disk)),
]


@dataclass(frozen=True)
class Restart:
    """Of a server that several jobs use, through the script that runs it."""

    name: str
    script_variable: str
    address_variables: tuple[str, ...]

    def ports(self) -> list[int]:
        return [int(os.environ[name].rpartition(":")[2]) for name in self.address_variables]

    def inject(self) -> None:
        with clock.stopped():
            # Not PostgreSQL's port: it waits for a client that has not yet spoken.
            with socket.create_connection((HOST, self.ports()[-1]), timeout=60) as witness:
                os.kill(int(os.environ[self.script_variable]), signal.SIGUSR1)
                with suppress(ConnectionError):
                    while witness.recv(4096):
                        pass
            time.sleep(1)
            deadline = time.monotonic() + 300
            while not all(map(is_listening, self.ports())):
                if time.monotonic() > deadline:
                    raise clock.HangError(f"the {self.name} did not end")
                time.sleep(0.5)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


DATABASES = Restart(
    "database restart",
    "FRESHET_TEST_DATABASES_SCRIPT",
    ("FRESHET_TEST_POSTGRESQL", "FRESHET_TEST_MYSQL"),
)
KAFKA = Restart("Kafka restart", "FRESHET_TEST_KAFKA_SCRIPT", ("FRESHET_TEST_KAFKA",))
RABBITMQ = Restart("RabbitMQ restart", "FRESHET_TEST_AMQP_SCRIPT", ("FRESHET_TEST_AMQP",))
OPENSEARCH = Restart("OpenSearch restart", "FRESHET_TEST_SERVER_SCRIPT", ("FRESHET_TEST_URL",))

# In this order, over and over: the cheaper, the more often.
RESTARTS = [DATABASES, KAFKA, RABBITMQ, OPENSEARCH, DATABASES, KAFKA, RABBITMQ, DATABASES]
