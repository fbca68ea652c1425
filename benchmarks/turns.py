"""Which real turns the hook holds, with triggers that a model wrote from the rules alone.

    python benchmarks/turns.py --data DIR --exchange FOLDER [--clones FOLDER]

DIR holds turns.json. The model gets `maintain`'s prompt, with the rules and the repository's own
layout and scripts, and never a turn: see exchange.py. Every rule for which review could offer
enforcement is then enforced, and each turn is replayed through the hook as a session of its own.
The hook is told of the recorded calls; none of their commands is run. A refused call still happens,
as it did in the recording, except that the agent adds `set -o pipefail` when it is told to. That
run then fails if the end of its output shows a failure.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from exchange import Exchange
from scratch import data_parser, git, repository

from gitlearn import hook
from gitlearn.adapters import scripts
from gitlearn.core.detect.failures import looks_failed
from gitlearn.core.events import random_id
from gitlearn.core.fileformat.editing import render
from gitlearn.core.layout import SHARED, file_for
from gitlearn.core.model import Learning
from gitlearn.core.text import one_line
from gitlearn.core.triggers import advice
from gitlearn.workflows.agent import background
from gitlearn.workflows.maintain import by_model
from gitlearn.workflows.model_triggers import Repository

SHOWN = ("needs", "commands", "adds", "unless", "tools", "branches", "paths")
PIPEFAIL = "set -o pipefail"
STOP = "the stop"


class Hold(NamedTuple):
    # The call that was refused, or the stop.
    where: str
    rules: list[str]
    reason: str

    @property
    def is_for_a_pipe(self) -> bool:
        """It only asks for the same run in a form that shows its status."""
        return self.where != STOP and PIPEFAIL in self.reason


def repository_of(clone: Path) -> Repository:
    def output(*args: str) -> str:
        done = subprocess.run(["git", "--git-dir", str(clone), *args], capture_output=True)
        return done.stdout.decode(errors="replace")

    files = output("ls-tree", "-r", "-z", "--name-only", "HEAD").split("\0")[:-1]
    if not files:
        raise SystemExit(f"{clone} is no git directory: give --clones the folder that holds it.")
    known = scripts.find(files, lambda path: output("cat-file", "blob", f"HEAD:{path}"))
    return Repository(files, known, [output("symbolic-ref", "--short", "HEAD").strip()])


def written_rules(data: dict, repo: Repository, exchange: Exchange) -> list[Learning]:
    rules = [
        Learning(rule["id"], rule["title"], rule["body"], source="manual", date="2026-01-01")
        for rule in data["rules"]
    ]
    written = []
    for start in range(0, len(rules), by_model.RULES_AT_ONCE):
        batch = rules[start : start + by_model.RULES_AT_ONCE]
        name = f"{data['repo'].partition('/')[2]}-{start:03}"
        reply = exchange.ask(name, by_model.TRIGGERS, by_model.trigger_request(batch, repo))
        answers = {answer["id"]: answer for answer in reply["rules"]} if reply else {}
        for rule in batch:
            answer = answers.get(rule.id, {})
            rule, is_mistake = by_model.with_triggers(rule, answer, repo)
            for need in set(answer.get("needs") or []) - set(rule.needs):
                print(f"Dropped from {rule.id}, as the repository lacks it: needs {need}")
            is_exact = is_mistake or bool(rule.needs)
            offered = advice.enforceable(rule, triggers_describe_mistake=is_exact)
            written.append(replace(offered, enforce="once") if offered else rule)
    return written


def edits_of(turn: dict) -> list[dict]:
    """Those inside the repository."""
    edits = [action for action in turn["actions"] if "path" in action]
    return [edit for edit in edits if not edit["path"].startswith(("/", "~", ".."))]


def prepare(folder: Path, rules: list[Learning], turn: dict) -> Path:
    """A repository in which each file holds the passages that the turn's edits will replace."""
    repo = repository(folder, [])
    for rule in rules:
        (repo / file_for(SHARED, rule.title, rule.id)).write_text(render(rule), encoding="utf-8")
    texts: dict[str, str] = {}
    for edit in edits_of(turn):
        texts[edit["path"]] = texts.get(edit["path"], "") + (edit["old"] or "") + "\n"
    for path, text in texts.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(text, encoding="utf-8")
    git(repo, "add", "--all", "--force")
    git(repo, "commit", "-m", "Add rules and files")
    git(repo, "checkout", "-B", turn["branch"] or "main")
    return repo


class Replay:
    """One turn, as Claude Code's events."""

    def __init__(self, repo: Path, rules: list[Learning], turn: dict) -> None:
        self.repo, self.rules, self.turn = repo, rules, turn
        self.holds: list[Hold] = []

    def play(self) -> list[Hold]:
        self._send("the start", "SessionStart", source="startup")
        self._send("the prompt", "UserPromptSubmit", prompt=self.turn["prompt"])
        for number, action in enumerate(self.turn["actions"], 1):
            if "command" in action:
                self._run(number, action)
            elif action in edits_of(self.turn):
                self._edit(number, action)
        self._send(STOP, "Stop", stop_hook_active=False, last_assistant_message=self.turn["answer"])
        return self.holds

    def _send(self, where: str, name: str, **fields: object) -> Hold | None:
        event = {"hook_event_name": name, "session_id": self.turn["id"], "cwd": str(self.repo)}
        stdin = json.dumps(event | fields).encode()
        reply = json.loads(hook.respond(stdin, str(self.repo), hook.Options("claude")) or "{}")
        denial = reply.get("hookSpecificOutput", {}).get("permissionDecisionReason")
        reason = denial or reply.get("reason")
        if not reason:
            return None
        self.holds.append(Hold(where, [r.id for r in self.rules if r.id in reason], reason))
        return self.holds[-1]

    def _before(self, where: str, tool: str, arguments: dict) -> dict:
        """Announce a call, again if it is refused once, and return its fields."""
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": random_id()}
        hold = self._send(where, "PreToolUse", **call)
        if hold and not hold.is_for_a_pipe:
            call["tool_use_id"] = random_id()
            self._send(where, "PreToolUse", **call)
        return call

    def _after(self, where: str, call: dict, failed: bool, output: str) -> None:
        if failed:
            self._send(where, "PostToolUseFailure", error=f"Exit code 1\n{output}", **call)
        else:
            result = {"stdout": output, "stderr": "", "interrupted": False}
            self._send(where, "PostToolUse", tool_response=result, **call)

    def _run(self, number: int, action: dict) -> None:
        command, failed, output = action["command"], action["failed"], action["output_tail"] or ""
        where = f"call {number} ({one_line(command, 100)})"
        if not any(hold.is_for_a_pipe for hold in self.holds):
            call = self._before(where, "Bash", {"command": command})
        if any(hold.is_for_a_pipe for hold in self.holds):
            call = self._before(where, "Bash", {"command": f"{PIPEFAIL}; {command}"})
            failed = failed or ("|" in command and looks_failed(output))
        self._after(where, call, failed, output)

    def _edit(self, number: int, action: dict) -> None:
        where, file = f"call {number} ({action['path']})", self.repo / action["path"]
        old, new = action["old"] or "", action["new"]
        change = {"old_string": old, "new_string": new} if old else {"content": new}
        call = self._before(where, action["tool"], {"file_path": str(file), **change})
        if not action["failed"]:
            text = file.read_text(encoding="utf-8").replace(old, new, 1) if old else new
            file.write_text(text, encoding="utf-8")
        self._after(where, call, action["failed"], "")


def print_rules(rules: list[Learning]) -> None:
    for rule in rules:
        if rule.enforce:
            triggers = "; ".join(f"{k}: {getattr(rule, k)}" for k in SHOWN if getattr(rule, k))
            print(f"\nEnforced {rule.id}: {rule.body}\n    {triggers}")
    print("\nNot enforced:")
    for rule in rules:
        if not rule.enforce:
            print(f"    {rule.id} {rule.title}")


def print_holds(turn: dict, holds: list[Hold]) -> None:
    breaks = f", for {' '.join(turn['breaks'])}" if turn["breaks"] else ""
    print(f"\nTurn {turn['id']}, {turn['label']}{breaks}: {one_line(turn['next_words'], 160)}")
    for hold in holds:
        print(f"  Held at {hold.where}:\n    " + hold.reason.replace("\n", "\n    "))
    if holds:
        print("  Its calls:")
    for number, action in enumerate(turn["actions"] if holds else [], 1):
        what = action.get("command") or f"{action['tool']} {action['path']}"
        print(f"    {number:2} {one_line(what, 130)}{' (failed)' if action['failed'] else ''}")


def print_scores(results: list[tuple[dict, list[Hold]]]) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for turn, holds in results:
        broken = {id for hold in holds if not hold.is_for_a_pipe for id in hold.rules}
        if broken & set(turn["breaks"]):
            outcome = "right"
        elif broken:
            outcome = "other"
        else:
            outcome = "pipe" if holds else "free"
        counts[turn["label"], outcome] += 1
    totals = Counter(turn["label"] for turn, _ in results)
    print(
        f"\nCorrected turns held for the right rule: {counts['corrected', 'right']} of "
        f"{totals['corrected']} ({counts['corrected', 'other']} more only for another rule)"
    )
    held = counts["accepted", "right"] + counts["accepted", "other"]
    print(
        f"Accepted turns held: {held} of {totals['accepted']} "
        f"({counts['accepted', 'pipe']} more only to add `{PIPEFAIL}` to a run)"
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--exchange", type=Path, required=True, metavar="FOLDER")
    parser.add_argument(
        "--clones", type=Path, metavar="FOLDER", help="holds OWNER+NAME/repo (default: DIR/clones)"
    )
    options = parser.parse_args()
    clones, exchange = options.clones or options.data / "clones", Exchange(options.exchange)
    sets = []
    for data in json.loads((options.data / "turns.json").read_text(encoding="utf-8")):
        repo = repository_of(clones / data["repo"].replace("/", "+") / "repo")
        sets.append((data["turns"], written_rules(data, repo, exchange)))
    exchange.require_answers()
    results = []
    with tempfile.TemporaryDirectory() as name, mock.patch.object(background, "start_worker"):
        for turns, rules in sets:
            print_rules(rules)
            for turn in turns:
                folder = prepare(Path(name, turn["id"]).resolve(), rules, turn)
                results.append((turn, Replay(folder, rules, turn).play()))
                print_holds(*results[-1])
    print_scores(results)


if __name__ == "__main__":
    main()
