"""Multilang components, good and bad. The first argument names one, and the rest are its own."""

import json
import os
import shutil
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

queued: deque[Any] = deque()


def read() -> Any:
    text = ""
    while (line := sys.stdin.readline()) != "end\n":
        if not line:
            sys.exit(0)
        text += line
    return json.loads(text)


def send(**message: object) -> None:
    # The protocol lets a message span lines.
    print(json.dumps(message, indent=0), "end", sep="\n", flush=True)


def greet() -> Any:
    handshake = read()
    Path(handshake["pidDir"], str(os.getpid())).touch()
    send(pid=os.getpid())
    return handshake


def messages() -> Iterator[Any]:
    while True:
        message = queued.popleft() if queued else read()
        if message.get("stream") == "__heartbeat":
            send(command="sync")
        else:
            yield message


def emit(values: object, *anchors: Any, **more: object) -> None:
    ids = [anchor["id"] for anchor in anchors]
    send(command="emit", tuple=values, anchors=ids, need_task_ids=False, **more)


def emit_and_ask(**message: object) -> Any:
    send(command="emit", **message)
    while not isinstance(answer := read(), list):
        queued.append(answer)
    return answer


def is_first_time(marker: str) -> bool:
    first = not Path(marker).exists()
    Path(marker).touch()
    return first


def misbehave(fault: str, message: Any) -> None:
    print(f"about to {fault}", file=sys.stderr, flush=True)
    match fault:
        case "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        case "dawdle":
            time.sleep(9)
            emit(message["tuple"], message)
            send(command="ack", id=message["id"])
        case "hang":
            time.sleep(600)
        case "print":
            print("hello, world", flush=True)
        case "flood":
            while True:
                print("x" * 4096, flush=True)
        case "misemit":
            emit([1, 2, 3], message)
        case "fail" | "fail_and_exit":
            send(command="error", msg="Traceback:\n  somewhere\nValueError: no good")
            send(command="fail", id=message["id"])
            if fault == "fail_and_exit":
                sys.exit(1)


def echo(fault: str = "", value: str = "", marker: str = "") -> None:
    """Has the fault on that value: once if there is a marker file, and otherwise each time."""
    pid_dir = greet()["pidDir"]
    for message in messages():
        if str(message["tuple"][0]) == value and (not marker or is_first_time(marker)):
            if fault == "crash":
                shutil.rmtree(pid_dir)
            misbehave(fault, message)
        else:
            emit(message["tuple"], message)
            send(command="ack", id=message["id"])


def outage(first: str, failures: str) -> None:
    """From the tuple `first` on, fails that many in a row."""
    greet()
    left, begun = int(failures), False
    for message in messages():
        begun = begun or message["tuple"][0] == int(first)
        if begun and left > 0:
            left -= 1
            send(command="fail", id=message["id"])
        else:
            emit(message["tuple"], message)
            send(command="ack", id=message["id"])


def total() -> None:
    """On each tick, emits the sum of what it holds."""
    greet()
    held: list[Any] = []
    for message in messages():
        if message["stream"] != "__tick":
            held.append(message)
            continue
        if held:
            emit([sum(one["tuple"][0] for one in held)], *held, message)
        for one in [*held, message]:
            send(command="ack", id=one["id"])
        held = []


def route() -> None:
    handshake = greet()
    tasks = handshake["context"]["task->component"]
    direct = sorted(int(task) for task, name in tasks.items() if name == "direct")
    for message in messages():
        [number] = message["tuple"]
        receivers = emit_and_ask(tuple=[number], anchors=message["id"])
        names = [tasks[str(task)] for task in receivers]
        index = receivers[0] - min(int(task) for task, name in tasks.items() if name == names[0])
        send(command="emit", stream="chosen", task=direct[number % 2], tuple=[number])
        sender = tasks[str(message["task"])]
        emit([number, names, index, sender, handshake], message, stream="notes")
        send(command="metrics", name="seen.tuples", params=2)
        send(command="log", level=3, msg=f"saw {number}")
        send(command="ack", id=message["id"])


def describe(*words: str) -> None:
    """Ignores SIGTERM, and leaves a process of its own behind."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if (stray := os.fork()) == 0:
        time.sleep(600)
        os._exit(0)
    greet()
    for message in messages():
        facts = {"pids": [os.getpid(), stray], "words": words, "environment": dict(os.environ)}
        emit([facts], message)
        send(command="ack", id=message["id"])


def stall(pid_file: str) -> None:
    greet()
    Path(pid_file).write_text(f"{os.getpid()}\n")
    time.sleep(600)


def expand(times: str) -> None:
    greet()
    for message in messages():
        for number in range(int(times)):
            emit([number], message)
        send(command="ack", id=message["id"])


def shout() -> None:
    greet()
    for message in messages():
        for word in message["tuple"][0].split():
            emit([word.upper()], message)
        send(command="ack", id=message["id"])


def count(journal: str, end: str, fault: str = "", marker: str = "") -> None:
    """A spout that resumes after the acks in its journal, and has the fault once, half-way."""
    greet()
    with Path(journal).open("a+", buffering=1) as file:
        file.seek(0)
        acked = {int(line.split()[1]) for line in file if line.startswith("ack")}
        todo = deque(number for number in range(int(end)) if number not in acked)
        for message in messages():
            if message["command"] != "next":
                number = message["id"]["n"] if message["id"] else ""
                print(message["command"], number, file=file)
                if message["command"] == "fail":
                    todo.append(int(number))
            elif todo:
                if fault and todo[0] == int(end) // 2 and is_first_time(marker):
                    misbehave(fault, message)
                emit_and_ask(tuple=[todo[0]], id={"n": todo.popleft()})
            send(command="sync")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
