"""How many broken rules the judge finds, and how much clean work it flags.

    python benchmarks/judge.py --data DIR --clones FOLDER --exchange FOLDER

DIR holds violations.json, planted.json, tasks.json and turns.json. Commits are read from
CLONES/OWNER+NAME/repo. See exchange.py for how a model answers. Each prompt is named by its digest,
so its name tells nothing of the case, and a reply counts only for the very prompt that it answered.
A fault is found if a sure finding that passes the product's checks names the labelled rule.
"""

from __future__ import annotations

import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from exchange import Exchange
from scratch import data_parser

from gitlearn.core.events import digest
from gitlearn.core.judge import replies
from gitlearn.core.judge.questions import Question, Rule, questions
from gitlearn.core.judge.work import FileChange, Step, Turn, Work, is_generated
from gitlearn.core.tokens import estimate


class Case(NamedTuple):
    id: str
    rules: list[Rule]
    work: Work
    # The rules that it breaks. Clean work has none.
    breaks: list[str]
    # Rules that it arguably breaks, which count neither way.
    also: list[str]
    is_visible: bool = False


class Result(NamedTuple):
    case: Case
    asked: list[Question]
    findings: list[replies.Judged]
    unfounded: int
    unusable: int

    @property
    def is_found(self) -> bool:
        return any(finding.rule.id in self.case.breaks for finding in self.findings)

    @property
    def is_flagged(self) -> bool:
        return any(finding.rule.id not in self.case.also for finding in self.findings)


def read(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_text("utf-8-sig"))


def rules_of(rows: list[dict[str, Any]]) -> list[Rule]:
    rules = []
    for row in rows:
        repeats_body = row["body"].startswith(row["title"].rstrip("…"))
        text = row["body"] if repeats_body else f"{row['title']}: {row['body']}"
        rules.append(Rule(row["id"], text, row.get("paths", [])))
    return rules


def hunks(data: Path) -> Iterator[Case]:
    for repo in read(data, "violations"):
        for row in repo["cases"]:
            change = FileChange(row["path"], row["before"], row["after"], is_excerpt=True)
            yield Case(
                row["id"], rules_of(repo["rules"]), Work([change]), row["breaks"], row["also"]
            )


def commits(data: Path, clones: Path) -> Iterator[Case]:
    rules = {repo["repo"]: rules_of(repo["rules"]) for repo in read(data, "tasks")}
    for row in read(data, "planted"):
        changes = []
        for change in changes_of(clones / row["repo"].replace("/", "+") / "repo", row["commit"]):
            if change.path == row["path"]:
                assert change.after and change.after.count(row["old"]) == 1
                change = change._replace(after=change.after.replace(row["old"], row["new"]))
            if not is_generated(change, []):
                changes.append(change)
        yield Case(row["commit"][:10], rules[row["repo"]], Work(changes), row["breaks"], [])


def changes_of(clone: Path, commit: str) -> Iterator[FileChange]:
    def git(*args: str) -> str:
        done = subprocess.run(["git", "-C", str(clone), *args], check=True, capture_output=True)
        return done.stdout.decode("utf-8", "replace")

    fields = git("diff", "--name-status", "--no-renames", "-z", f"{commit}^", commit).split("\0")
    for status, path in zip(fields[::2], fields[1::2], strict=False):
        before = None if status == "A" else git("show", f"{commit}^:{path}")
        after = None if status == "D" else git("show", f"{commit}:{path}")
        if "\0" not in (after or ""):
            yield FileChange(path, before, after)


def turns(data: Path) -> Iterator[Case]:
    for repo in read(data, "turns"):
        for row in repo["turns"]:
            steps, changes = [], []
            for action in row["actions"]:
                if "command" in action:
                    result = "failed" if action["failed"] else "passed"
                    steps.append(Step(action["command"], result, action["output_tail"]))
                elif not action["failed"]:
                    steps.append(Step(edited=action["path"]))
                    edit = FileChange(action["path"], action["old"], action["new"], is_excerpt=True)
                    changes.append(edit)
            work = Work(changes, Turn(row["prompt"], steps, row["answer"]), row["branch"])
            is_visible = bool(row.get("visible"))
            yield Case(row["id"], rules_of(repo["rules"]), work, row["breaks"], [], is_visible)


def judged(case: Case, exchange: Exchange) -> Result:
    asked = questions(case.rules, case.work)
    findings, unfounded, unusable = [], 0, 0
    for question in asked:
        name = digest(question.system, question.user, digits=12)
        try:
            reply = exchange.ask(name, question.system, question.user)
            claims = [] if reply is None else replies.parse(reply)
        except ValueError:
            unusable += 1
            continue
        held, dropped = replies.checked(question, claims)
        findings += held
        unfounded += dropped
    return Result(case, asked, findings, unfounded, unusable)


def tokens(result: Result) -> int:
    return sum(estimate(question.system) + estimate(question.user) for question in result.asked)


def report_cost(name: str, results: list[Result]) -> None:
    paid = [result for result in results if result.asked]
    calls, sizes = [len(result.asked) for result in paid], [tokens(result) for result in paid]
    print(
        f"{name}: {sum(calls)} calls for {len(results)} cases, at most {max(calls)} for one; "
        f"prompt tokens: median {statistics.median(sizes):,.0f}, most {max(sizes):,}"
    )


def report_scores(name: str, results: list[Result]) -> None:
    faulty = [result for result in results if result.case.breaks]
    clean = [result for result in results if not result.case.breaks]
    visible = [result for result in faulty if result.case.is_visible]
    print(f"\n{name}")
    print(f"  found, right rule and sure: {sum(r.is_found for r in faulty)} of {len(faulty)}")
    if visible:
        print(f"  of those marked visible: {sum(r.is_found for r in visible)} of {len(visible)}")
    print(f"  faulty work flagged for any rule: {sum(bool(r.findings) for r in faulty)}")
    print(f"  clean work flagged: {sum(r.is_flagged for r in clean)} of {len(clean)}")
    print(f"  findings dropped by the checks: {sum(r.unfounded for r in results)}")
    print(f"  replies that were not the schema: {sum(r.unusable for r in results)}")
    for result in results:
        named = " ".join(finding.rule.id for finding in result.findings) or "nothing"
        if result.case.breaks and (visible or not result.is_found):
            verdict = "found" if result.is_found else "missed"
            mark = ", visible" if result.case.is_visible else ""
            print(f"    {verdict} {result.case.id} ({result.case.breaks[0]}{mark}): {named}")
        elif not result.case.breaks and result.is_flagged:
            print(f"    flagged {result.case.id}: {named}: {result.findings[0].why}")


def with_sixty_rules(data: Path, results: list[Result]) -> list[Result]:
    """The same turns with more real rules. These prompts are measured, and not asked."""
    more = [rule for repo in read(data, "violations") for rule in rules_of(repo["rules"])]
    return [
        result._replace(asked=questions((result.case.rules + more)[:60], result.case.work))
        for result in results
    ]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--clones", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--exchange", type=Path, required=True, metavar="FOLDER")
    args = parser.parse_args()
    exchange = Exchange(args.exchange)
    sets = {
        "hunks": hunks(args.data),
        "commits": commits(args.data, args.clones),
        "turns": turns(args.data),
    }
    results = {name: [judged(case, exchange) for case in cases] for name, cases in sets.items()}
    for name, own in results.items():
        report_cost(name, own)
    report_cost("turns with 60 rules", with_sixty_rules(args.data, results["turns"]))
    exchange.require_answers()
    for name, own in results.items():
        report_scores(name, own)


if __name__ == "__main__":
    main()
