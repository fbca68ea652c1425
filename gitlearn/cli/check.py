"""`check`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.lint import format_option, report
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.text import count, one_line
from gitlearn.workflows.enforce.check import check

if TYPE_CHECKING:
    from gitlearn.workflows.enforce.judge_history import Cost, History


@click.command("check")
@click.argument("files", nargs=-1, type=click.Path(), metavar="[FILE...]")
@click.option("--staged", is_flag=True, help="Check what is about to be committed.")
@click.option("--base", metavar="REF", help="Check what this branch adds to REF, by REF's rules.")
@click.option("--judge", is_flag=True, help="Also have a model check every rule, and AGENTS.md.")
@click.option(
    "--model", metavar="MODEL", help="The judge: `host` for your agent's own, or PROVIDER/MODEL."
)
@click.option("--history", is_flag=True, help="Judge this repository's past sessions instead.")
@click.option(
    "--yes", "-y", is_flag=True, help="With --history, do not ask before calling a model."
)
@click.option("--strict", is_flag=True, help="Treat warnings as errors.")
@format_option
@common.json_option
def check_command(
    files: tuple[str, ...], layout: str, as_json: bool, history: bool, yes: bool, **flags: Any
) -> int:
    """Check changed code against the rules.

    It reads what is not committed yet or, if there is none of that, what this branch adds.
    `gitlearn:allow ID` on a line, or the one above, exempts it.
    """
    layout = "json" if as_json else layout
    if history:
        if not flags["judge"]:
            raise UsageError("--history needs a model to read the sessions: add --judge.")
        if files or flags["staged"] or flags["base"] or layout not in ("text", "json"):
            raise UsageError("--history reads past sessions, and prints only text or JSON.")
        found = _history(flags["model"], yes, as_json=layout == "json")
        return int(flags["strict"] and bool(found.rules))
    checked = call(check, files, progress=talk, **flags)
    if checked.failure:
        # An empty report would read as "no findings".
        if checked.findings and layout != "json":
            report(checked.findings, layout, "check")
        raise GitlearnError("model", checked.failure)
    status = report(checked.findings, layout, "check")
    if checked.what and not checked.findings:
        talk(f"No findings in {checked.what}.")
    return status


def _history(model: str | None, yes: bool, *, as_json: bool) -> History:
    # The judge loads the models and the transcript readers, which each commit's check does without.
    from gitlearn.workflows.enforce.judge_history import judge_history

    def agree(cost: Cost) -> None:
        if not cost.calls:
            return
        talk(
            f"Found {count(cost.turns, 'turn')} that changed files, in "
            f"{count(cost.sessions, 'session')}. Judging takes {count(cost.calls, 'call')} to "
            f"{' and '.join(cost.models)}."
        )
        common.ask_to_go_ahead(yes)

    found = call(judge_history, model, agree=agree, progress=talk)
    if as_json:
        common.print_json(found)
    else:
        _print_history(found)
    if found.turns:
        turns, sessions = count(found.turns, "turn"), count(found.sessions, "session")
        talk(f"Agents broke {count(len(found.rules), 'rule')} in {turns} of {sessions}.")
    else:
        talk("Nothing was judged: no past session here changed a file that a rule applies to.")
    return found


def _print_history(history: History) -> None:
    for rule in history.rules:
        example = rule.example
        place = f"{example.path}: " if example.path else ""
        say(f"[{rule.id}] {one_line(rule.text, 200)}", bold=True)
        turns, sessions = count(rule.of_turns, "turn"), count(rule.sessions, "session")
        say(f"  Broken in {rule.turns} of {turns}, in {sessions}. The latest:")
        say(f"    {place}{example.quote}")
        say(f"    {example.why}")
        say(f"  {rule.next_step}\n")
