"""Each source into the real server, on one worker and on three, under faults."""

import argparse
import itertools
import os
import shutil
import tempfile
import threading
import time
import traceback
from collections import Counter
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import harness

from . import clock, cluster, faults, network
from .job import Job, Plan, ViolationError
from .sources import SCENARIOS

FAULTS_A_ROUND = 10
FAULTS_BETWEEN_RESTARTS = 40
SECONDS_TO_FINISH = 600


def prove_oracle(job: Job) -> None:
    """Damages the index of a job that has passed, in each of the ways that must be noticed."""
    by_id = {each["id"]: (key, each) for key, each in cluster.documents(job.index).items()}
    victims = [by_id[change.id] for change in job.input.changes[-3:]]
    (lost_id, lost), (stale_id, stale), (_, doubled) = victims
    cluster.call("DELETE", f"/{job.index}/_doc/{lost_id}")
    cluster.call("PUT", f"/{job.index}/_doc/{stale_id}", stale | {"number": -1})
    cluster.call("PUT", f"/{job.index}/_doc/copy", doubled)
    damage = {("lost", lost["id"]), ("stale", stale["id"]), ("doubled", doubled["id"])}
    noticed = {(each.kind, each.id) for each in job.differences()}
    if noticed != damage:
        raise ViolationError(f"the comparison found {noticed} for the damage {damage}")


class Campaign:
    """Lanes run side by side. Each runs one job after another, which is a round."""

    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self._args = args
        self._faults: int = args.faults
        self._folder = folder
        self._binary = Path(shutil.copy(harness.BIN / "freshet", folder))
        self._end = time.monotonic() + args.minutes * 60
        self._lock = threading.Lock()
        self._running: set[Job] = set()
        self.by_fault: Counter[str] = Counter()
        self.by_job: Counter[str] = Counter()
        self.checked: Counter[str] = Counter()
        self.problems: list[str] = []

    def is_over(self) -> bool:
        return self.by_fault.total() >= self._faults or time.monotonic() > self._end

    def run_lane(self, kind: str, workers: int) -> None:
        for number in itertools.count():
            if self.is_over():
                return
            scenario = SCENARIOS[kind][(number + workers // 2) % len(SCENARIOS[kind])]
            name = f"{scenario.name}-x{workers}-seed{self._args.seed}-{number}"
            random = Random(name)
            plan = Plan(
                name=name,
                scenario=scenario,
                workers=workers,
                own_index=random.random() < 0.4,
                checkpoint_index=f"checkpoints-{kind}-{workers}",
                folder=self._folder / name,
                binary=self._binary,
            )
            try:
                self._run_round(plan, random, proves_oracle=number < len(SCENARIOS[kind]))
            except Exception as error:
                if not isinstance(error, ViolationError | clock.HangError):
                    traceback.print_exc()
                self.problems.append(f"{plan.folder}: {error}")
                print(time.strftime("%T"), "FAILED", self.problems[-1], flush=True)

    def restart_servers(self) -> None:
        for turn, restart in enumerate(itertools.cycle(faults.RESTARTS), 1):
            while self.by_fault.total() < turn * FAULTS_BETWEEN_RESTARTS and not self.is_over():
                time.sleep(1)
            if self.is_over():
                return
            if clock.holds_in_time(lambda: self._hits_a_running_job(restart), 20):  # noqa: B023
                with self._lock:
                    self.by_fault[restart.name] += 1
                print(time.strftime("%T"), restart.name, flush=True)
                restart.inject()

    def _hits_a_running_job(self, restart: faults.Restart) -> bool:
        server = urlsplit(cluster.url()).port
        return any(
            not job.exits_are_expected and {server, job.source.port} & set(restart.ports())
            for job in self._running.copy()
        )

    def _run_round(self, plan: Plan, random: Random, *, proves_oracle: bool) -> None:
        chosen = [each for each in faults.FAULTS if self._args.only.lower() in each.name.lower()]
        with Job(plan) as job:
            self._running.add(job)
            try:
                for fault in random.choices(chosen, [f.weight for f in chosen], k=FAULTS_A_ROUND):
                    fault_random = Random(random.random())
                    job.await_running()
                    job.run_for(fault_random.uniform(0, 1))
                    if not self._count(fault, plan):
                        break
                    job.note(fault.name)
                    fault.inject(job, fault_random)
                job.finish()
            finally:
                self._running.discard(job)
            checked = Counter(
                rounds=1, records=len(job.input.changes), undecided=len(job.undecided_ids())
            )
            if proves_oracle:
                prove_oracle(job)
                checked["proofs"] = 1
        with self._lock:
            self.checked += checked
        print(time.strftime("%T"), f"{self.by_fault.total():5} faults; {plan.name} is right")
        cluster.delete(job.index)
        if not self._args.keep:
            shutil.rmtree(plan.folder)

    def _count(self, fault: faults.Fault, plan: Plan) -> bool:
        with self._lock:
            if self.is_over():
                return False
            self.by_fault[fault.name] += 1
            self.by_job[f"{plan.scenario.name} x{plan.workers}"] += 1
            return True


def print_counts(heading: str, counts: Counter[str]) -> None:
    print(f"\n| {heading} | Faults |\n|---|---|")
    for name, count in sorted(counts.items()):
        print(f"| {name} | {count} |")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--faults", type=int, default=1000, help="how many to inject")
    parser.add_argument("--minutes", type=float, default=60, help="to inject them in")
    parser.add_argument("--seed", type=int, default=1, help="of the input and the faults")
    parser.add_argument(
        "--sources", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), help="to run"
    )
    parser.add_argument("--only", default="", help="only faults with this in their name")
    parser.add_argument("--keep", action="store_true", help="keep the logs of rounds that pass")


def run(args: argparse.Namespace) -> list[str]:
    """Returns what is wrong."""
    os.umask(0o022)
    network.prepare()
    cluster.prepare()
    folder = Path(tempfile.mkdtemp(prefix="freshet-campaign.", dir="/tmp"))
    folder.chmod(0o755)
    print(f"Seed {args.seed}; logs are in {folder}", flush=True)
    start = time.monotonic()
    campaign = Campaign(args, folder)
    lanes = [
        threading.Thread(target=campaign.run_lane, args=lane, daemon=True)
        for lane in itertools.product(args.sources, (1, 3))
    ]
    for lane in lanes:
        lane.start()
        time.sleep(5)  # A new server is slow to create many indices at once.
    campaign.restart_servers()
    deadline = time.monotonic() + SECONDS_TO_FINISH
    for lane in lanes:
        lane.join(max(0, deadline - time.monotonic()))

    print_counts("Fault", campaign.by_fault)
    print_counts("Job", campaign.by_job)
    total, checked = campaign.by_fault.total(), campaign.checked
    print(
        f"\n{total} faults in {(time.monotonic() - start) / 60:.1f} minutes. {checked['rounds']} "
        f"rounds with {checked['records']:,} records were right, and in {checked['proofs']} of "
        f"them deliberate damage was then found. {checked['undecided']} documents were left to a "
        "dead letter, as their queue had lost their order."
    )
    problems = campaign.problems
    if any(lane.is_alive() for lane in lanes):
        problems.append(f"rounds were still running {SECONDS_TO_FINISH} s after the last fault")
    if total < args.faults:
        problems.append(f"only {total} faults were injected in {args.minutes:g} minutes")
    if not problems and not args.keep:
        shutil.rmtree(folder)
    return problems
