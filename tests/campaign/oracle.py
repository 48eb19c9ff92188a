"""The input, what applying it in order must leave, and how an index differs from that."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .cluster import Document


@dataclass(frozen=True)
class Change:
    number: int
    id: str
    amount: int | str | None
    """None makes it a delete, and text a bad record."""

    @property
    def is_bad(self) -> bool:
        return isinstance(self.amount, str)

    @property
    def document(self) -> Document:
        return {"id": self.id, "number": self.number, "amount": self.amount}


class Input:
    """Changes to a window of ids that moves on, so that a wrong document is soon wrong for good."""

    def __init__(self, seed: str, *, repeats_ids: bool, deletes: bool) -> None:
        self.changes: list[Change] = []
        self._random = random.Random(seed)
        self._repeats_ids = repeats_ids
        self._deletes = deletes

    def add(self, id_: str, amount: int | str | None) -> Change:
        self.changes.append(Change(len(self.changes), id_, amount))
        return self.changes[-1]

    def add_random(self) -> Change:
        number, kind, amount = (
            len(self.changes),
            self._random.random(),
            self._random.getrandbits(20),
        )
        if kind < 0.02:
            return self.add(f"bad-{number}", "much")
        if not self._repeats_ids:
            return self.add(f"k{number}", amount)
        age = self._random.expovariate(1 / self._random.choice([3, 40]))
        deletes = self._deletes and kind < 0.15
        return self.add(f"k{number // 4 - int(age)}", None if deletes else amount)


def last_writes(changes: Iterable[Change]) -> dict[str, Document]:
    last = {change.id: change for change in changes if not change.is_bad}
    return {id_: change.document for id_, change in last.items() if change.amount is not None}


def totals(changes: Iterable[Change]) -> dict[str, Document]:
    amounts = defaultdict(list)
    for change in changes:
        if isinstance(change.amount, int):
            amounts[change.id].append(change.amount)
    return {
        id_: {"id": id_, "count": len(each), "sum": {"amount": sum(each)}}
        for id_, each in amounts.items()
    }


@dataclass(frozen=True)
class Difference:
    kind: Literal["lost", "doubled", "stale"]
    id: str
    detail: str


def compare(expected: Mapping[str, Document], found: Collection[Document]) -> list[Difference]:
    """Documents are known by their member `id`, so that a copy under another `_id` shows."""
    copies = Counter(str(document.get("id")) for document in found)
    differences = [Difference("doubled", id_, f"{n} copies") for id_, n in copies.items() if n > 1]
    differences += [Difference("lost", id_, str(expected[id_])) for id_ in expected.keys() - copies]
    for document in found:
        id_ = str(document.get("id"))
        if document != expected.get(id_):
            differences.append(Difference("stale", id_, f"{document}, not {expected.get(id_)}"))
    return differences


def compare_letters(
    changes: Iterable[Change], files: Sequence[Sequence[Document]]
) -> list[Difference]:
    """Each bad record must be a dead letter, and be in no file twice."""
    bad = {change.id for change in changes if change.is_bad}
    stored = [Counter(record["id"] for record in file if record.get("id") in bad) for file in files]
    return [
        *(Difference("lost", id_, "no dead letter") for id_ in bad.difference(*stored)),
        *(
            Difference("doubled", id_, f"{count} dead letters in one file")
            for counts in stored
            for id_, count in counts.items()
            if count > 1
        ),
    ]
