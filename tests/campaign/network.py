"""Cuts the links of one account, in the campaign's own network namespace."""

import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path


def _rule(*words: str) -> None:
    subprocess.run(["ip", "rule", *words], check=True)


def prepare() -> None:
    """Puts the routes to loopback behind the rules of `dropping`."""
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
        raise RuntimeError("this needs a network namespace of its own: run scripts/campaign")
    _rule("add", "priority", "100", "lookup", "local")
    _rule("delete", "priority", "0")


@contextmanager
def dropping(account: int, selectors: Sequence[str]) -> Iterator[None]:
    """Loses the account's packets that match any of `selectors`, such as "dport 80", or "" for all.

    Open connections fall silent, and the kernel resends what was lost, as after a real cut.
    """
    with ExitStack() as rules:
        for selector in selectors:
            rule = f"priority 10 uidrange {account}-{account} {selector} unreachable".split()
            _rule("add", *rule)
            rules.callback(_rule, "delete", *rule)
        yield


def reset_connections(account: int) -> None:
    established = "01"
    tables = [Path("/proc/net", name).read_text().splitlines()[1:] for name in ("tcp", "tcp6")]
    pairs = [
        f"( sport = :{int(row[1][-4:], 16)} and dport = :{int(row[2][-4:], 16)} )"
        for row in (line.split() for table in tables for line in table)
        if row[3] == established and int(row[7]) == account
    ]
    if pairs:
        subprocess.run(["ss", "--kill", "--tcp", " or ".join(pairs)], capture_output=True)
