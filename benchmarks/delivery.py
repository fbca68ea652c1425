"""How many of the rules that a task needs reach the agent, through real hook events.

    python benchmarks/delivery.py --data DIR [--exchange FOLDER]

DIR holds tasks.json. Each task is one session: its start, its prompt, a read and an edit of each
file, and each command. With FOLDER, a model also writes the triggers from `maintain`'s
prompt: see exchange.py.

The second table has each repository's rules in an AGENTS.md, which the host loads by itself. It
counts what the hook adds, and the rules that it repeats at a start or a prompt.
"""

from __future__ import annotations

import json
import random
import re
import subprocess
import tempfile
import textwrap
from dataclasses import replace
from pathlib import Path
from statistics import mean

from exchange import Exchange
from scratch import GITLEARN, data_parser, git, repository

from gitlearn import Learnings, hook
from gitlearn.core import prompt
from gitlearn.core.fileformat.editing import render
from gitlearn.core.layout import SHARED, file_for
from gitlearn.core.model import Learning
from gitlearn.core.tokens import estimate
from gitlearn.workflows.maintain import by_model
from gitlearn.workflows.model_triggers import Repository

BUDGET = 3000


def learning_of(rule: dict, triggers: dict) -> Learning:
    def listed(key: str) -> list[str]:
        return [text.strip() for text in triggers.get(key) or []]

    return Learning(
        rule["id"],
        rule["title"],
        rule["body"],
        source="manual",
        confidence=1.0,
        date="2026-01-01",
        tier=triggers.get("tier") or "pattern",
        paths=listed("paths") or ([] if any(triggers.values()) else rule["paths"]),
        commands=listed("command"),
        adds=listed("adds"),
        unless=listed("unless"),
    )


def store(path: Path, rules: list[Learning], has_core: bool) -> Path:
    repo = repository(path, [])
    for rule in rules:
        (repo / file_for(SHARED, rule.title, rule.id)).write_text(render(rule), encoding="utf-8")
    if has_core:
        (repo / ".gitlearn/config.yaml").write_text("core_tokens: 1500\n")
    git(repo, "add", "--all")
    git(repo, "commit", "--allow-empty", "-m", "Add rules")
    return repo


def events_of(repo: Path, task: dict) -> list[tuple[str, dict]]:
    events = [("UserPromptSubmit", {"prompt": task["prompt"]})]
    calls = []
    for edit in task["edits"]:
        file = {"file_path": str(repo / edit["path"])}
        calls += [("Read", file), ("Edit", file | {"old_string": "", "new_string": edit["added"]})]
    calls += [("Bash", {"command": command}) for command in task["commands"]]
    for name, arguments in calls:
        call = {"tool_name": name, "tool_input": arguments}
        events += [("PreToolUse", call), ("PostToolUse", call)]
    return events


def replies(repo: Path, id: str, tasks: list[dict]) -> list[tuple[str, str]]:
    """Each event of one session, with what the hook says to the model."""
    events = [("SessionStart", {"source": "startup"})]
    for task in tasks:
        events += events_of(repo, task)
    said = []
    for name, fields in events:
        event = json.dumps({"hook_event_name": name, "session_id": id, **fields}).encode()
        reply = json.loads(hook.respond(event, str(repo), hook.Options("claude")) or "{}")
        output = reply.get("hookSpecificOutput", {})
        # A rule about a command comes as the reason for holding that call back.
        text = output.get("additionalContext") or output.get("permissionDecisionReason", "")
        said.append((name, text))
    return said


def session(repo: Path, task: dict) -> str:
    return "".join(text for _, text in replies(repo, task["commit"], [task]))


def ids_in(text: str) -> list[str]:
    return re.findall(r"(?m)^- \[(\w+)\]", text)


def at_random(rules: list[Learning], seed: str) -> str:
    bullets, room = [], BUDGET
    for rule in random.Random(seed).sample(rules, len(rules)):
        bullet = prompt.rule_bullet(rule)
        if prompt.bullet_tokens(bullet) <= room:
            bullets.append(bullet)
            room -= prompt.bullet_tokens(bullet)
    return "\n".join(bullets)


def score(tasks: list[dict], contexts: list[str]) -> tuple[float, float]:
    """The share of all needed rules that were given, and the mean tokens of a session."""
    found = needed = 0
    for task, text in zip(tasks, contexts, strict=True):
        found += len(set(task["needed"]) & set(ids_in(text)))
        needed += len(task["needed"])
    return found / needed, mean(map(estimate, contexts))


def measure(
    data: dict, written: list[Learning] | None, folder: Path
) -> dict[str, tuple[float, float]]:
    tasks, plain = data["tasks"], [learning_of(rule, {}) for rule in data["rules"]]
    stores = {
        "as written": plain,
        "with the supplied triggers": [learning_of(r, r["triggers"]) for r in data["rules"]],
    }
    if written:
        stores["with a model's triggers"] = written
    results = {
        "the whole file": score(tasks, ["\n".join(map(prompt.rule_bullet, plain))] * len(tasks)),
        "random rules": score(
            tasks * 20, [at_random(plain, str(n)) for n in range(20 * len(tasks))]
        ),
    }
    for name, rules in stores.items():
        repo = store(folder / name, rules, has_core=rules is not plain)
        results[f"gitlearn, {name}"] = score(tasks, [session(repo, task) for task in tasks])
    return results


def beside_agents_md(data: dict, folder: Path) -> dict[str, list[float]]:
    """For each store: tokens in a task's session, repeats, and the same for all tasks in one."""
    plain = [learning_of(rule, {}) for rule in data["rules"]]
    stores = {
        "as written": plain,
        "with the supplied triggers": [learning_of(r, r["triggers"]) for r in data["rules"]],
        "imported from it": [],
    }
    items = ["-" + textwrap.indent(rule.text, "  ")[1:] for rule in plain]
    results = {}
    for name, rules in stores.items():
        repo = store(folder / name, rules, has_core=False)
        (repo / "AGENTS.md").write_text("\n".join(items) + "\n", encoding="utf-8")
        git(repo, "add", "--all")
        git(repo, "commit", "-m", "Add AGENTS.md")
        if not rules:
            subprocess.run([GITLEARN, "import", "--accept"], cwd=repo, capture_output=True)
            assert Learnings(repo).list(), "Nothing was imported."
        sessions = [replies(repo, task["commit"], [task]) for task in data["tasks"]]
        long = replies(repo, "all-tasks", data["tasks"])
        repeats = 0
        for said in [*sessions, long]:
            repeats += sum(len(ids_in(text)) for event, text in said if "ToolUse" not in event)
        tokens = [sum(estimate(text) for _, text in said) for said in sessions]
        calls = sum(event == "PreToolUse" for event, _ in long)
        in_long = sum(estimate(text) for _, text in long)
        results[name] = [mean(tokens), max(tokens), repeats, in_long, calls]
    return results


def report_beside(results: list[dict[str, list[float]]]) -> None:
    print(
        "\n| Beside AGENTS.md | Tokens a session | The most | Repeats | All tasks in one session |"
    )
    print("|-|-|-|-|-|")
    for name in results[0]:
        means, most, repeats, long, calls = zip(*(result[name] for result in results), strict=True)
        in_one = f"{mean(long):,.0f} in {mean(calls):.0f} calls"
        print(f"| {name} | {mean(means):,.0f} | {max(most):,} | {sum(repeats)} | {in_one} |")


def with_models_triggers(data: dict, exchange: Exchange) -> list[Learning]:
    """The data has no list of a repository's files, so those that its tasks edit stand in."""
    rules = [learning_of(rule, {}) for rule in data["rules"]]
    files = Repository(sorted({edit["path"] for task in data["tasks"] for edit in task["edits"]}))
    written = []
    for start in range(0, len(rules), by_model.RULES_AT_ONCE):
        batch = rules[start : start + by_model.RULES_AT_ONCE]
        name = f"{data['repo'].partition('/')[2]}-{start:03}"
        reply = exchange.ask(name, by_model.TRIGGERS, by_model.trigger_request(batch, files))
        answers = {answer["id"]: answer for answer in reply["rules"]} if reply else {}
        for rule in batch:
            answer = answers.get(rule.id, {})
            if answer.get("core") and not rule.paths:
                written.append(replace(rule, tier="core"))
            else:
                written.append(by_model.with_triggers(rule, answer, files)[0])
    return written


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--exchange", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    repos = json.loads((options.data / "tasks.json").read_text(encoding="utf-8"))
    exchange = options.exchange and Exchange(options.exchange)
    written = [exchange and with_models_triggers(repo, exchange) for repo in repos]
    if exchange:
        exchange.require_answers()
    with tempfile.TemporaryDirectory() as name:
        results = [measure(repo, written[n], Path(name, str(n))) for n, repo in enumerate(repos)]
        beside = [beside_agents_md(repo, Path(name, f"{n}-kept")) for n, repo in enumerate(repos)]
    print(f"| Delivery | Needed rules | Tokens | {' | '.join(repo['repo'] for repo in repos)} |")
    print("|-" * (3 + len(repos)) + "|")
    for name in results[0]:
        shares, tokens = zip(*(result[name] for result in results), strict=True)
        each = " | ".join(f"{s:.0%} in {t:,.0f}" for s, t in zip(shares, tokens, strict=True))
        print(f"| {name} | {mean(shares):.1%} | {mean(tokens):,.0f} | {each} |")
    report_beside(beside)


if __name__ == "__main__":
    main()
