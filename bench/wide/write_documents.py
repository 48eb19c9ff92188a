"""Prints NDJSON documents of an unusual shape, each with its own `id`: SHAPE COUNT."""

import json
import random
import sys
from collections.abc import Callable
from functools import partial

type Members = dict[str, object]

VARIANTS = 1000
WORDS = ["request", "served", "from", "cache", "after", "retry", "user", "order", "slow", "query"]
FOREIGN_WORDS = ["запрос", "обработан", "検索結果", "注文", "مرحبا", "αίτημα", "🙂", "ข้อความ"]
ESCAPED_WORDS = ['"quoted"', "C:\\logs\\app", "line\nbreak", "tab\tstop", *FOREIGN_WORDS]


def text(words: list[str], count: int, number: int) -> Members:
    return {"message": " ".join(random.Random(number).choices(words, k=count))}


def huge(number: int) -> Members:
    parts = [{"n": n, **text(WORDS, 170, number * 10 + n)} for n in range(10)]
    return {"parts": parts * 100}


def nested(number: int) -> Members:
    members: Members = {"leaf": number}
    for level in range(100):
        members = {"n": level, "in": [members] if level % 2 else members}
    return members


def columns(number: int) -> Members:
    chance = random.Random(number)
    return {
        f"column_{n}": chance.choice(WORDS) if n % 2 else str(chance.randrange(100_000))
        for n in range(1, 200)
    }


SHAPES: dict[str, Callable[[int], Members]] = {
    "tiny": lambda number: {"n": 1000 + number, "state": "paid"},
    "huge": huge,
    "escapes": partial(text, ESCAPED_WORDS, 14),
    "non-latin": partial(text, FOREIGN_WORDS, 17),
    "nested": nested,
    "columns": columns,
    "tenants": lambda number: {"tenant": f"t{number % 500}", **text(WORDS, 35, number)},
}


def main() -> None:
    shape, count = sys.argv[1], int(sys.argv[2])
    write = partial(json.dumps, separators=(",", ":"), ensure_ascii=shape == "escapes")
    rests = [write(SHAPES[shape](n))[1:].encode() for n in range(min(count, VARIANTS))]
    sys.stdout.buffer.writelines(
        b'{"id":"doc-%013d",%s\n' % (n, rests[n % VARIANTS]) for n in range(count)
    )


if __name__ == "__main__":
    main()
