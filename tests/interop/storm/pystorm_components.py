"""Components as a user of pystorm writes them. The argument names one."""

import sys
from typing import Any

import pystorm  # type: ignore[import-not-found]


class Sentences(pystorm.ReliableSpout):  # type: ignore[misc]
    def initialize(self, conf: Any, _context: Any) -> None:
        self.left = list(range(conf["sentences"]))

    def next_tuple(self) -> None:
        if self.left:
            number = self.left.pop(0)
            self.emit([str(number), f"größe {number}"], tup_id=number, need_task_ids=True)


class Shout(pystorm.Bolt):  # type: ignore[misc]
    """An exception ends the process, as it does by default."""

    def process(self, tup: Any) -> None:
        if tup.values.id == "13":
            raise ValueError("13 is unlucky")
        if tup.values.id == "1":
            self.log("shouting has begun", level="warn")
        self.emit([tup.values.text.upper()], need_task_ids=True)


class Measure(pystorm.BatchingBolt):  # type: ignore[misc]
    def process_batch(self, _key: None, tups: list[Any]) -> None:
        for tup in tups:
            self.emit([len(tup.values.loud)], anchors=[tup])


if __name__ == "__main__":
    globals()[sys.argv[1]]().run()
