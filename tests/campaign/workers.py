"""The processes of one job, each with an account and a small disk of its own."""

import itertools
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .cluster import Document
from .link import HOST, free_port

_accounts = itertools.count(100_000)


class Worker:
    def __init__(self, folder: Path, command: list[str], port: int) -> None:
        self.account = next(_accounts)
        self.port = port
        self._state = folder / f"state-{self.account}"
        self._log = folder / f"worker-{self.account}.log"
        # It dies with the thread that starts it, however the campaign ends.
        account = [f"--reuid={self.account}", f"--regid={self.account}", "--clear-groups"]
        self._command = [
            "setpriv",
            *account,
            "--pdeathsig=KILL",
            *command,
            "--state-dir",
            str(self._state),
        ]
        self._state.mkdir()
        options = f"size=1m,uid={self.account},mode=700"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "state", self._state], check=True)
        self.start()

    def start(self) -> None:
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={},
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def last_words(self) -> str:
        lines = self._log.read_text(errors="replace").splitlines()[-10:]
        return next((line for line in reversed(lines) if " error " in line), "no error")

    @contextmanager
    def disk_full(self) -> Iterator[None]:
        filler = self._state / "filler"
        with filler.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 16))
        try:
            yield
        finally:
            filler.unlink()

    @contextmanager
    def disk_unwritable(self) -> Iterator[None]:
        # It complains of files that are renamed meanwhile.
        subprocess.run(["chmod", "--quiet", "--recursive", "u-w", self._state])
        try:
            yield
        finally:
            subprocess.run(["chmod", "--quiet", "--recursive", "u+w", self._state])

    def dead_letters(self) -> list[Document]:
        """A line that a full disk has torn is no letter."""
        letters = []
        for file in self._state.glob("dead-letters/*.ndjson"):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError):
                    letters.append(json.loads(line))
        return letters

    def remove(self) -> None:
        """Leaves a copy of its state beside its log."""
        self.kill()
        shutil.copytree(self._state, self._state.with_suffix(".copy"))
        subprocess.run(["umount", self._state], check=True)
        self._state.rmdir()


def start_workers(binary: Path, pipeline: Path, count: int) -> list[Worker]:
    ports = [free_port() for _ in range(count)]
    command = [os.fspath(binary), "run", os.fspath(pipeline)]
    if count == 1:
        return [Worker(pipeline.parent, command, ports[0])]
    command += ["--workers", ",".join(f"{HOST}:{port}" for port in ports), "--worker"]
    return [Worker(pipeline.parent, [*command, str(n)], port) for n, port in enumerate(ports)]


def statuses_within(seconds: float, workers: list[Worker]) -> list[int | None]:
    deadline = time.monotonic() + seconds
    for worker in workers:
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(max(0, deadline - time.monotonic()))
    return [worker.process.returncode for worker in workers]
