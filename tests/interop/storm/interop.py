"""Freshet under real Apache Storm, and real multilang libraries under Freshet."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
from harness import BIN, ROOT

import storm

URL = os.environ["FRESHET_TEST_URL"]
INDEXER = storm.freshet_bolt(ROOT / "examples/storm/resources/indexer.yaml")
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

STORM_JS_SPOUT = """
const spout = new (require('./storm').Spout)();
let next = 0;
spout.activate = spout.deactivate = done => done();
spout.ack = spout.fail = (id, done) => done();
spout.nextTuple = done =>
  next < 200 ? spout.emit({tuple: [next, `größe ${next}`], id: ++next}, done) : done();
spout.run();
"""
STORM_JS_BOLT = """
const bolt = new (require('./storm').BasicBolt)();
bolt.process = (input, done) =>
  bolt.emit({tuple: [input.values[0].toUpperCase()], anchorTupleId: input.id}, () => done());
bolt.run();
"""
STORM_PY_BOLT = """
import storm
class Measure(storm.BasicBolt):
    def process(self, tup):
        assert tup.values[0] != "GRÖSSE 13", "13 is unlucky"
        assert storm.emit([len(tup.values[0])])
Measure().run()
"""


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + harness.DEADLINE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)


def children_of(pid: int) -> list[int]:
    listed = subprocess.run(
        ["ps", "--ppid", str(pid), "-o", "pid="], capture_output=True, text=True, check=False
    )
    return [int(word) for word in listed.stdout.split()]


def is_running(pid: int) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.index = self.enterContext(storm.new_index(URL, storm.MAPPINGS))

    def write_pipeline(self, **steps: object) -> Path:
        file = self.folder / "pipeline.yaml"
        file.write_text(json.dumps({"name": "interop", "elasticsearch": {"nodes": URL}, **steps}))
        return file


class WhenAProcessDies(Case):
    def test_nothing_is_missing_after_the_child_is_killed(self) -> None:
        progress = self.folder / "progress"
        progress.write_text("0")
        job = {
            "index": self.index,
            "tuples": 100_000,
            "progress": progress,
            "command": INDEXER,
            "conf": {"topology.max.spout.pending": 20_000, "topology.message.timeout.secs": 300},
        }
        with storm.local_cluster(URL, QUICK_START) as cluster:
            cluster.submit(job)
            wait_until(lambda: int(progress.read_text()) >= 30_000)
            [child] = children_of(cluster.process.pid)
            os.kill(child, signal.SIGKILL)
            wait_until(lambda: "ShellBolt died" in cluster.log.read_text())

        # A supervisor would now restart the worker. The spout sends nothing again that was acked.
        with storm.local_cluster(URL, QUICK_START) as cluster:
            result = cluster.run(job)
        self.assertTrue(30_000 <= result["first"] < 100_000, result)
        self.assertEqual(result["failed"], 0)
        self.assertEqual(storm.count_documents(URL, self.index), 100_000)
        last = storm.request(URL, "GET", f"/{self.index}/_source/99999")
        self.assertEqual(last["note"], 'Größe 42, "blau" 🚚')

    def test_the_child_exits_when_storm_is_killed(self) -> None:
        with storm.local_cluster(URL, QUICK_START) as cluster:
            cluster.submit({"index": self.index, "command": INDEXER})
            wait_until(lambda: storm.count_documents(URL, self.index) > 0)
            [child] = children_of(cluster.process.pid)
        wait_until(lambda: not is_running(child))


class UnderStorm(Case):
    cluster: storm.Cluster

    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = cls.enterClassContext(storm.local_cluster(URL, QUICK_START))

    def check(self, count: int, **job: object) -> Any:
        """What reached a Java bolt that fails some tuples once, by id."""
        return self.cluster.run({"index": self.index, "tuples": count, "checked": count, **job})[
            "tuples"
        ]

    def test_lookup_and_percolate_emit_anchored(self) -> None:
        fields = {"query": {"type": "percolator"}, "n": {"type": "long"}}
        rules = self.enterContext(storm.new_index(URL, {"properties": fields}))
        rule = {"query": {"range": {"n": {"gte": 100}}}}
        storm.request(URL, "PUT", f"/{rules}/_doc/late?refresh=true", rule)
        storm.request(URL, "PUT", f"/{self.index}/_doc/c1", {"name": "Ada"})
        pipeline = self.write_pipeline(
            source={"type": "storm"},
            transforms=[
                {"type": "lookup", "index": self.index, "id_field": "customer", "into": "who"},
                {"type": "percolate", "index": rules, "into": "rules"},
            ],
            sink={"type": "storm"},
        )
        tuples = self.check(
            200,
            command=storm.freshet_bolt(pipeline),
            fields=["id", "who.name", "rules", "source"],
            tasks=2,
            conf={"topology.tick.tuple.freq.secs": 1},
        )
        self.assertEqual(tuples["7"][:3], ["7", "Ada", "[]"])
        self.assertEqual(tuples["117"][:3], ["117", None, '["late"]'])
        self.assertIn('"total":117.10,', tuples["117"][3])

    def test_a_users_spout_and_bolt_are_served(self) -> None:
        tuples = self.check(
            500,
            spout_command=[BIN / "served_operators", "count"],
            spout_fields=["id"],
            command=[BIN / "served_operators", "chatty"],
            fields=["id", "about"],
            tasks=2,
        )
        self.assertEqual(set(tuples), {str(number) for number in range(500)})
        self.assertEqual({json.loads(about)["task"] for _, about in tuples.values()}, {0, 1})

    def test_the_examples_children_index_every_order(self) -> None:
        with storm.local_cluster(URL, QUICK_START) as cluster:
            spout = {
                "spout_command": [BIN / "storm_orders", self.index],
                "spout_fields": ["source", "index", "type", "id"],
            }
            cluster.submit({**spout, "command": INDEXER, "tasks": 2})
            wait_until(lambda: storm.count_documents(URL, self.index) == 1000)
        order = storm.request(URL, "GET", f"/{self.index}/_source/999")
        self.assertEqual(order, {"no": 999, "cents": 750})

    def test_storm_keeps_a_bolt_that_waits_out_an_outage(self) -> None:
        settings = f"/{self.index}/_settings"
        conf = {"topology.subprocess.timeout.secs": 5, "topology.message.timeout.secs": 300}
        self.cluster.submit(
            {"index": self.index, "tuples": 120_000, "command": INDEXER, "conf": conf}
        )
        wait_until(lambda: storm.count_documents(URL, self.index) > 0)
        storm.request(URL, "PUT", settings, {"index.blocks.write": True})
        wait_until(lambda: "has waited 16 s" in self.cluster.log.read_text())
        storm.request(URL, "PUT", settings, {"index.blocks.write": False})

        self.assertEqual(self.cluster.result()["failed"], 0)
        self.assertEqual(storm.count_documents(URL, self.index), 120_000)
        self.assertNotIn("heartbeat timeout", self.cluster.log.read_text())


class UnderFreshet(Case):
    def check(self, source: object, shout: object, measure: object) -> str:
        """Of 200 sentences, number 13 must be a dead letter. Returns the log."""
        sink = {"type": "index", "index": self.index}
        pipeline = self.write_pipeline(source=source, transforms=[shout, measure], sink=sink)
        run = subprocess.run(
            [BIN / "freshet", "run", pipeline, "--once", "--json", "--state-dir", self.folder],
            capture_output=True,
            text=True,
            timeout=harness.DEADLINE_SECONDS,
            check=False,
        )
        self.assertEqual(run.returncode, 3, run.stderr)
        [letter] = Path(json.loads(run.stdout)["dead_letter_file"]).read_text().splitlines()
        self.assertIn("13 is unlucky", json.loads(letter)["reason"])
        self.assertEqual(storm.count_documents(URL, self.index), 199)
        last = storm.request(URL, "GET", f"/{self.index}/_source/199")
        self.assertEqual(
            (last["text"], last["loud"], last["size"]), ("größe 199", "GRÖSSE 199", 10)
        )
        return run.stderr

    def test_pystorm_components_run_as_they_are(self) -> None:
        def step(name: str, **keys: object) -> object:
            script = str(Path(__file__).with_name("pystorm_components.py"))
            return {"type": "shell", "command": [sys.executable, script, name], **keys}

        log = self.check(
            step("Sentences", fields=["id", "text"], conf={"sentences": 200}),
            step("Shout", input=["id", "text"], fields=["loud"]),
            step("Measure", input=["loud"], fields=["size"], tick_period="50ms"),
        )
        self.assertIn("shouting has begun", log)

    def test_components_on_storms_own_libraries_run_as_they_are(self) -> None:
        def step(*command: str, **keys: object) -> object:
            directory = os.environ["FRESHET_STORM_RESOURCES"]
            # A pipeline file would take ${...} for one of its own variables.
            words = [word.replace("${", "$${") for word in command]
            return {"type": "shell", "command": words, "directory": directory, **keys}

        self.check(
            step("node", "--eval", STORM_JS_SPOUT, fields=["id", "text"]),
            step("node", "--eval", STORM_JS_BOLT, input=["text"], fields=["loud"]),
            step(sys.executable, "-Bc", STORM_PY_BOLT, input=["loud"], fields=["size"]),
        )


if __name__ == "__main__":
    unittest.main(verbosity=2)
