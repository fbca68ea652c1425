"""Kill gitlearn at random times, and check that nothing is lost or doubled.

    python benchmarks/faults.py [--kills N] [--seed N]

Each of capture, accept, sync and maintain is started in turn and sent SIGKILL, with its children,
after a random share of its usual time. Then it is run again, the user commits their own work, and
the repository is checked. It exits 1 at the first fault.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from scratch import git, repository

from gitlearn import Learnings

GITLEARN = [sys.executable, "-m", "gitlearn"]
# A command, and a check of what it should have done once it has been run to its end.
Trial = tuple[list[str], Callable[[], bool]]


class Scratch:
    def __init__(self, folder: Path, seed: int) -> None:
        self.random = random.Random(seed)
        self.path = repository(folder / "work", [{"id": "0", "title": "Start", "body": "Start."}])
        self.remote = folder / "remote.git"
        git(folder, "init", "--bare", "--initial-branch=main", str(self.remote))
        git(self.path, "remote", "add", "origin", str(self.remote))
        git(self.path, "push", "origin", "main")
        self.store = Learnings(self.path)

    def sentence(self) -> str:
        words = ("".join(self.random.choices("bcdfgklmnprtvz", k=7)) for _ in range(5))
        return " ".join(words).capitalize() + "."

    def ask(self, *args: str, where: Path | None = None) -> str:
        return subprocess.check_output(["git", *args], cwd=where or self.path, text=True)

    def pending(self, text: str) -> int:
        return sum(item.learning.body == text for item in self.store.review())

    def capture(self) -> Trial:
        text = self.sentence()
        return ["capture", text], lambda: self.pending(text) == 1

    def accept(self) -> Trial:
        """Half go to a many-entry file, where a stale index could revert them."""
        shared_file = self.random.random() < 0.5
        if shared_file and not (self.path / "w.learnings.md").exists():
            (self.path / "w.learnings.md").write_text("# Learnings\n")
            self.commit_work()
        text = self.sentence()
        [learning] = self.store.capture(text, agent="w" if shared_file else None).proposed

        def landed() -> bool:
            committed = self.ask("show", f"HEAD:{learning.file}")
            return committed.count(f"id:{learning.id}") == 1 and not self.pending(text)

        return ["accept", learning.id], landed

    def sync(self) -> Trial:
        # A decision's text stays in the clone, so the event to look for is its citation.
        [id] = self.store.cite(self.store.decide(self.sentence()).ids)

        def shared() -> bool:
            lines = self.ask("grep", "-h", id, "gitlearn-ledger", where=self.remote).splitlines()
            return len({json.loads(line)["id"] for line in lines}) == 1

        return ["sync"], shared

    def maintain(self) -> Trial:
        text = self.sentence()
        for _ in range(3):
            self.store.decide(text)
        return ["maintain"], lambda: self.pending(text) == 1

    def commit_work(self) -> None:
        (self.path / "work.txt").write_text(self.sentence())
        git(self.path, "add", "--all")
        git(self.path, "commit", "--no-verify", "-m", "Work")

    def run(self, command: list[str], kill_after: float | None = None) -> int:
        quiet = subprocess.DEVNULL
        errors = quiet if kill_after else subprocess.PIPE
        child = subprocess.Popen(
            [*GITLEARN, *command],
            cwd=self.path,
            stdout=quiet,
            stderr=errors,
            start_new_session=True,
        )
        if kill_after:
            time.sleep(kill_after)
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
        message = child.communicate()[1]
        if child.returncode and not kill_after:
            raise SystemExit(f"The rerun of {command} failed: {message.decode()}")
        return child.returncode


def trial(
    scratch: Scratch, prepare: Callable[[], Trial], usual: float | None
) -> tuple[bool, float]:
    """Whether the command was killed, and how long its full run took."""
    command, done = prepare()
    # Its first third is spent starting Python, when there is nothing to break.
    killed = usual is not None and scratch.run(command, usual * scratch.random.uniform(0.3, 1)) < 0
    start = time.perf_counter()
    scratch.run(command)
    seconds = time.perf_counter() - start
    scratch.commit_work()
    if scratch.ask("show", "--name-only", "--format=").split() != ["work.txt"]:
        raise SystemExit(f"After {command}, the user's commit changed more than their own file.")
    if not done():
        raise SystemExit(f"After {command}, its result is missing or doubled.")
    scratch.ask("fsck", "--no-dangling", "--no-progress")
    return killed, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ["GITLEARN_EMBEDDING_MODEL"] = os.devnull
    kills: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder), options.seed)
        for prepare in (scratch.capture, scratch.accept, scratch.sync, scratch.maintain):
            usual = min(trial(scratch, prepare, None)[1] for _ in range(3))
            while kills[prepare.__name__] < options.kills / 4:
                kills[prepare.__name__] += trial(scratch, prepare, usual)[0]
    counts = ", ".join(f"{number} in {name}" for name, number in kills.items())
    print(f"{kills.total()} kills ({counts}): no fault.")


if __name__ == "__main__":
    main()
