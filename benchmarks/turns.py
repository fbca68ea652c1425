"""Which real turns the hook holds, with triggers that a model wrote from the rules alone.

    python benchmarks/turns.py --data DIR --exchange FOLDER [--clones FOLDER]

DIR holds turns.json. The model gets `maintain`'s prompt, with the rules and the repository's own
layout and scripts, and never a turn: see exchange.py. Every rule for which review could offer
enforcement is then enforced, and each turn is replayed through the hook as a session of its own.
The hook is told of the recorded calls; none of their commands is run.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from exchange import Exchange
from scratch import data_parser, git, repository

from gitlearn import hook
from gitlearn.adapters import scripts
from gitlearn.core.fileformat.editing import render
from gitlearn.core.layout import SHARED, file_for
from gitlearn.core.model import Learning
from gitlearn.core.text import one_line
from gitlearn.core.triggers import advice
from gitlearn.workflows.agent import background
from gitlearn.workflows.maintain import by_model
from gitlearn.workflows.model_triggers import Repository

SHOWN = ("needs", "commands", "adds", "unless", "tools", "branches", "paths")


class Hold(NamedTuple):
    # The call that was refused, or the stop.
    where: str
    rules: list[str]
    reason: str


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


def events_of(repo: Path, turn: dict) -> Iterator[tuple[str, str, dict]]:
    """Claude Code's events, each with its description. An edit is made between its two events."""
    yield "the start", "SessionStart", {"source": "startup"}
    yield "the prompt", "UserPromptSubmit", {"prompt": turn["prompt"]}
    inside = edits_of(turn)
    for number, action in enumerate(turn["actions"], 1):
        if "command" in action:
            what, arguments = action["command"], {"command": action["command"]}
        elif action in inside:
            what, file = f"{action['tool']} {action['path']}", repo / action["path"]
            arguments = {"file_path": str(file), "content": action["new"]}
            if action["tool"] == "Edit":
                changed = {"old_string": action["old"], "new_string": action["new"]}
                arguments = {"file_path": str(file), **changed}
        else:
            continue
        where = f"call {number} ({one_line(what, 100)})"
        call = {"tool_name": action["tool"], "tool_input": arguments, "tool_use_id": f"t{number}"}
        yield where, "PreToolUse", call
        output = action.get("output_tail") or ""
        if action["failed"]:
            yield where, "PostToolUseFailure", call | {"error": f"Exit code 1\n{output}"}
            continue
        if "path" in action:
            text = file.read_text(encoding="utf-8") if action["old"] else ""
            file.write_text(text.replace(action["old"] or "", action["new"], 1), encoding="utf-8")
        result = {"stdout": output, "stderr": "", "interrupted": False}
        yield where, "PostToolUse", call | {"tool_response": result}
    yield "the stop", "Stop", {"stop_hook_active": False, "last_assistant_message": turn["answer"]}


def replay(repo: Path, rules: list[Learning], turn: dict) -> list[Hold]:
    """A refused call still happens, as it did in the recording."""
    holds = []
    for where, name, fields in events_of(repo, turn):
        event = {"hook_event_name": name, "session_id": turn["id"], "cwd": str(repo), **fields}
        printed = hook.respond(json.dumps(event).encode(), str(repo), hook.Options("claude"))
        reply = json.loads(printed or "{}")
        denial = reply.get("hookSpecificOutput", {}).get("permissionDecisionReason")
        if reason := denial or reply.get("reason"):
            holds.append(Hold(where, [rule.id for rule in rules if rule.id in reason], reason))
    return holds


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
    corrected = [(turn, holds) for turn, holds in results if turn["label"] == "corrected"]
    accepted = [holds for turn, holds in results if turn["label"] == "accepted"]
    right = at_stop = 0
    for turn, holds in corrected:
        own = [hold for hold in holds if set(hold.rules) & set(turn["breaks"])]
        right += bool(own)
        at_stop += any(hold.where == "the stop" for hold in own)
    other = sum(bool(holds) for _, holds in corrected) - right
    print(f"\nCorrected turns held for the right rule: {right} of {len(corrected)}", end="")
    print(f" ({at_stop} at the stop; {other} more only for another rule)")
    at_stop = sum(any(hold.where == "the stop" for hold in holds) for holds in accepted)
    print(f"Accepted turns held: {sum(map(bool, accepted))} of {len(accepted)}", end="")
    print(f" ({at_stop} at the stop)")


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
                results.append((turn, replay(folder, rules, turn)))
                print_holds(*results[-1])
    print_scores(results)


if __name__ == "__main__":
    main()
