"""Whole-process times at 1,000 and 10,000 rules, beside a floor and beside mulch.

    python benchmarks/speed.py --data DIR [--rounds N] [--only WORD]

DIR holds rules.jsonl. mulch is timed if `ml` is on PATH (npm: @os-eco/mulch-cli, with bun), and
semantic search if the `semantic` extra is installed. Each round runs every command once, in turn,
so that a busy spell slows them all alike; the medians are compared.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from unittest import mock

from scratch import (
    ENVIRONMENT,
    GITLEARN,
    WORDS_ONLY,
    Row,
    data_parser,
    git,
    learning_id,
    load,
    mixed,
    repository,
)

from gitlearn import hook
from gitlearn.adapters.models import embeddings
from gitlearn.core.events import applied, cited, decided, random_id
from gitlearn.stores.ledger import ledger
from gitlearn.stores.workspace import Workspace

SHORT_TASK = "fix the flaky retry logic in the database connection pool"
_serial = count()


@dataclass
class Case:
    folder: Path
    command: Callable[[], list[str]]
    before: Callable[[], object] = lambda: None
    after: Callable[[], object] = lambda: None
    stdin: Callable[[], str] = lambda: ""
    # What it must print, or the time would be that of doing nothing.
    expected: str = ""
    is_silent: bool = False
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def environment(self) -> dict[str, str]:
        return ENVIRONMENT if "--semantic" in self.command() else WORDS_ONLY

    def run(self) -> None:
        self.before()
        command, stdin = self.command(), self.stdin().encode()
        start = time.perf_counter()
        child = subprocess.run(
            command, cwd=self.folder, env=self.environment, input=stdin, capture_output=True
        )
        self.seconds.append(time.perf_counter() - start)
        is_right = not child.stdout if self.is_silent else self.expected.encode() in child.stdout
        if child.returncode > ("lint" in command) or not is_right:
            raise SystemExit(f"{command} exited with {child.returncode}: {child.stdout[:200]!r}")
        self.after()

    def measure_memory(self) -> None:
        """In a small parent of its own, since a child's peak starts from its parent's size."""
        probe = (
            "import resource as r, subprocess as s, sys; "
            "s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL); "
            "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        )
        self.before()
        command = [sys.executable, "-c", probe, *self.command()]
        options = {"cwd": self.folder, "env": self.environment, "input": self.stdin().encode()}
        peak = int(subprocess.check_output(command, **options))
        self.megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        self.after()

    @property
    def median(self) -> float:
        """Without the first round, which warms the caches."""
        return statistics.median(self.seconds[1:])


def new_rule() -> str:
    return f"Restart the {random_id()} worker after changing the database connection pool."


def with_events(repo: Path, rules: list[Row]) -> Path:
    """A copy of a store whose ledger has 100,000 events, 10,000 of them decisions."""
    copy = Path(shutil.copytree(repo, repo.with_name(repo.name + "-events")))
    ids = [f"d_{random_id(12)}" for _ in rules]
    events = [decided(id, r["body"], confidence=0.8) for id, r in zip(ids, rules, strict=True)]
    for n in range(9 * len(rules)):
        id, run = ids[n % len(ids)], f"r{n // 10}"
        if n % 3 == 1:
            events.append(cited(id, run=run))
        else:
            events.append(applied([id], tokens=100, task=True, relevant=True, run=run))
    ws = Workspace(str(copy), print)
    ledger.record(ws, events)
    ledger.flush(ws)
    subprocess.run([GITLEARN, "index", "--no-semantic"], cwd=copy, check=True, capture_output=True)
    return copy


def gitlearn_cases(repo: Path, rules: list[Row]) -> dict[str, Case]:
    def case(*args: str, **hooks: Callable[[], object]) -> Case:
        return Case(repo, lambda: [GITLEARN, *args], **hooks)

    long_task = " ".join(" ".join(rule["body"] for rule in rules[:100]).split()[:800])
    file = min((repo / ".gitlearn/learnings").iterdir())
    original = file.read_bytes()

    def edit() -> None:
        file.write_bytes(original + f"Take {next(_serial)}.\n".encode())

    def restore() -> None:
        file.write_bytes(original)
        git(repo, "status")

    def forget_pairs() -> None:
        ws = Workspace(str(repo), print)
        ws.db.remember("pairs", "", None)
        ws.close()

    cold = Path(shutil.copytree(repo, repo.with_name(repo.name + "-cold")))
    busy = Path(shutil.copytree(repo, repo.with_name(repo.name + "-capture")))
    for copy in (cold, busy):
        git(copy, "status")
    return {
        "context, short task": case("context", SHORT_TASK, "--no-semantic"),
        "context, 800 words": case("context", long_task, "--no-semantic"),
        "capture": Case(busy, lambda: [GITLEARN, "capture", new_rule(), "--no-semantic"]),
        "lint, one changed file": case("lint", str(file), before=edit, after=restore),
        "lint, everything, the first time": case("lint", before=forget_pairs),
        "lint, everything, after a change": case("lint", before=edit, after=restore),
        "lint, everything, unchanged": Case(busy, lambda: [GITLEARN, "lint"]),
        "cold index": Case(
            cold,
            lambda: [GITLEARN, "index", "--no-semantic"],
            before=lambda: shutil.rmtree(cold / ".git/gitlearn", ignore_errors=True),
        ),
    }


def hooked_repository(folder: Path, rules: list[Row], on_files: bool) -> Path:
    """One rule in twenty has a trigger. Only those that are enforced on files need the record."""
    rules = [dict(rule) for rule in rules]
    for n, rule in enumerate(rules[::20]):
        kinds = [
            {"paths": [f"src/m{n}/**"]},
            {"commands": [f"tool{n} deploy"], "enforce": "block"},
            {"adds": [f"call_{n}("], "enforce": "block" if on_files else None},
        ]
        rule["triggers"] = kinds[n % 3]
    if on_files:
        rules[1]["triggers"] = {"needs": ["make test"], "enforce": "once"}
    return repository(folder, rules)


class Session:
    """A session of Claude Code. What leads up to a timed event is sent in this process."""

    def __init__(self, repo: Path) -> None:
        self.repo = repo
        self.id = random_id()

    def event(self, name: str, **fields: object) -> str:
        common = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.repo)}
        return json.dumps(common | fields)

    def send(self, name: str, **fields: object) -> str:
        with mock.patch.dict(os.environ, WORDS_ONLY):
            return hook.respond(self.event(name, **fields).encode(), ".", hook.Options("claude"))

    def start(self) -> None:
        self.id = random_id()
        self.send("SessionStart", source="startup")

    def work(self, task: str) -> None:
        """A turn that edits a file and runs the step that a rule needs."""
        edit = {"tool_name": "Write", "tool_input": {"file_path": "a.txt", "content": task}}
        step = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
        self.send("UserPromptSubmit", prompt=task)
        self.send("PreToolUse", **edit)
        (self.repo / "a.txt").write_text(random_id())
        self.send("PostToolUse", **edit)
        self.send("PreToolUse", **step)
        self.send("PostToolUse", **step)

    def case(self, before: Callable[[], object], name: str, says: str, **fields: object) -> Case:
        command = [GITLEARN, "hook", "--host", "claude"]
        case = Case(self.repo, lambda: command, before, stdin=lambda: self.event(name, **fields))
        case.expected, case.is_silent = says, not says
        return case


def hook_cases(folder: Path, rules: list[Row]) -> dict[str, Case]:
    plain = Session(hooked_repository(folder / "plain", rules, on_files=False))
    new = Session(hooked_repository(folder / "on-files", rules, on_files=True))
    long = Session(new.repo)
    transcript = folder / "transcript.jsonl"
    transcript.write_text("")

    def prompt(session: Session) -> Case:
        return session.case(session.start, "UserPromptSubmit", "Context", prompt=SHORT_TASK)

    def tool(name: str, says: str = "", **arguments: str) -> Case:
        return new.case(new.start, "PreToolUse", says, tool_name=name, tool_input=arguments)

    def turn() -> None:
        new.start()
        new.work(SHORT_TASK)

    @cache
    def thousand_turns() -> None:
        long.start()
        for rule in rules[:100] * 10:
            long.send("UserPromptSubmit", prompt=rule["title"])
            for name in ("PreToolUse", "PostToolUse") * 2:
                long.send(name, tool_name="Bash", tool_input={"command": "cat a.txt"})

    idle = {"command": "./build.sh && date"}
    stop = new.case(turn, "Stop", "", transcript_path=str(transcript))
    # A stop starts the background worker, which must not slow the next case.
    stop.after = lambda: time.sleep(1)
    return {
        "hook, a prompt": prompt(plain),
        "hook, a prompt, with enforced file rules": prompt(new),
        "hook, a command that triggers nothing": tool("Bash", **idle),
        "hook, the same after 1,000 prompts and 2,000 calls": long.case(
            thousand_turns, "PreToolUse", "", tool_name="Bash", tool_input=idle
        ),
        "hook, an edit that triggers nothing": tool("Write", file_path="a.txt", content="x = 1"),
        "hook, a refusal": tool("Bash", "deny", command="tool1 deploy"),
        "hook, a stop with nothing to say": stop,
    }


def judged_stop(folder: Path, rules: list[Row]) -> Case:
    """The model answers at once, so the time is gitlearn's own share."""
    session = Session(repository(folder, rules))
    finding = {
        "rule": learning_id(rules[0]["id"]),
        "quote": "make test",
        "why": "No.",
        "sure": True,
    }
    reply = json.dumps({"findings": [finding]})
    git(folder, "config", "gitlearn.modelCommand", shlex.join(["echo", reply]))
    git(folder, "config", "gitlearn.judge", "true")

    def turn() -> None:
        session.start()
        session.work(SHORT_TASK)

    return session.case(turn, "Stop", "the judge asked")


def mulch_cases(folder: Path, rules: list[Row]) -> dict[str, Case]:
    folder.mkdir()
    git(folder, "init")
    kind = {"type": "convention", "classification": "tactical"}
    records = [{**kind, "content": f"{rule['title']}. {rule['body']}"} for rule in rules]
    for args, text in (
        (["init"], ""),
        (["add", "all"], ""),
        (["record", "all", "--stdin"], json.dumps(records)),
    ):
        options = {"cwd": folder, "env": ENVIRONMENT, "check": True, "capture_output": True}
        subprocess.run(["ml", *args], input=text, text=True, **options)
    return {
        "ml search": Case(folder, lambda: ["ml", "search", SHORT_TASK]),
        "ml record": Case(
            folder, lambda: ["ml", "record", "all", new_rule(), "--type", "convention"]
        ),
        "ml validate": Case(folder, lambda: ["ml", "validate"]),
    }


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", default="", metavar="WORD", help="time the commands named so")
    options = parser.parse_args()
    rules = mixed(load(options.data / "rules.jsonl"), 10_000)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = gitlearn_cases(repository(folder / "small", rules[:1000]), rules)
        repo = repository(folder / "large", rules)
        large = gitlearn_cases(repo, rules)
        small_hooks = hook_cases(folder / "small-hooked", rules[:1000])
        small |= {name: case for name, case in small_hooks.items() if "1,000" not in name}
        large |= hook_cases(folder / "hooked", rules)
        large["hook, a judged stop, with 60 rules"] = judged_stop(folder / "judged", rules[:60])
        logged = with_events(repo, rules)
        git(logged, "status")
        short = large["context, short task"].command
        large["context, 100,000 events"] = Case(logged, short)
        if embeddings.installed() and options.only in "context, semantic":
            subprocess.run([GITLEARN, "index", "--semantic"], cwd=repo, check=True)
            large["context, semantic"] = Case(repo, lambda: [*short()[:-1], "--semantic"])
        large = {name: case for name, case in large.items() if options.only in name}
        small = {name: case for name, case in small.items() if name in large}
        large |= mulch_cases(folder / "mulch", rules) if shutil.which("ml") else {}
        floor = Case(folder, lambda: [sys.executable, "-c", "import click, sqlite3"])
        for _ in range(options.rounds + 1):
            for name, case in large.items():
                for each in filter(None, (floor, case, small.get(name))):
                    each.run()
        for case in large.values():
            case.measure_memory()
    report(floor, large, small)


def report(floor: Case, large: dict[str, Case], small: dict[str, Case]) -> None:
    peers = {"context": "ml search", "capture": "ml record", "lint, one": "ml validate"}
    print(f"The floor is {floor.median * 1000:.0f} ms.\n")
    print("| At 10,000 | ms | Times the floor | Times its time at 1,000 | Times mulch | Peak MB |")
    print("|-|-|-|-|-|-|")
    for name, case in large.items():
        peer = next((large.get(p) for start, p in peers.items() if name.startswith(start)), None)
        others = (floor, small.get(name), peer)
        ratios = [f"{case.median / other.median:.2f}" if other else "" for other in others]
        print(
            f"| {name} | {case.median * 1000:.0f} | {' | '.join(ratios)} | {case.megabytes:.0f} |"
        )


if __name__ == "__main__":
    main()
