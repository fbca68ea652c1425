"""`init`: a new user's first five minutes."""

from __future__ import annotations

import click

from gitlearn.cli import common
from gitlearn.cli.capture import capture_command
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.install import print_edit, source_option
from gitlearn.core.errors import UsageError
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.text import count, listed, one_line
from gitlearn.core.triggers import in_words
from gitlearn.workflows.install import first_rules, setup
from gitlearn.workflows.install.edits import Written
from gitlearn.workflows.install.first_rules import Line, Survey
from gitlearn.workflows.install.proof import prove
from gitlearn.workflows.past_sessions import past_sessions


@click.command("init")
@click.option("--workflow", metavar="NAME", help="solo (local) or team (pull-request).")
@click.option(
    "--yes", "-y", is_flag=True, help="Ask nothing: enforce what is listed, and choose no model."
)
@source_option
@common.dry_run_option
@common.json_option
def init_command(
    workflow: str | None, yes: bool, source: str | None, dry_run: bool, as_json: bool
) -> None:
    """Connect your agents, and make your AGENTS.md stick."""
    found = call(setup.detect)
    talk(f"Detected: {', '.join(found.targets) or 'no agent, pre-commit or forge'}.")
    can_ask = common.is_interactive() and not (yes or dry_run or as_json)
    if not (can_ask or workflow or yes or dry_run):
        raise UsageError("There is no terminal to ask in: give --yes, or --workflow solo|team.")
    host_model = judge = None
    if can_ask:
        workflow = workflow or _ask_workflow(found)
        host_model, judge = _ask_about_model(found)
    result = call(
        setup.init,
        workflow=workflow,
        source=source,
        host_model=host_model,
        judge=judge,
        dry_run=dry_run,
    )
    if not as_json:
        for edit in result.changes:
            print_edit(edit, dry_run)

    may_enforce = can_ask or yes or dry_run
    survey = call(first_rules.survey, found.targets, with_model=may_enforce and not dry_run)
    if survey:
        _show(survey)
        if may_enforce:
            lines = _ask_which(survey.lines) if can_ask else survey.lines
            result.changes += _enforce(lines, dry_run).changes
        elif survey.lines:
            talk("With --yes, or in a terminal, `gitlearn init` enforces them.")
    if can_ask:
        _offer_past_sessions()
    _finish(result, dry_run, as_json)


def _ask_workflow(found: setup.Detected) -> str | None:
    if not found.can_offer_team:
        return None
    answer: str = click.prompt(
        "Do you accept new rules by yourself, or in pull requests?",
        type=click.Choice(["solo", "team"], case_sensitive=False),
        default="solo",
    )
    return answer


def _ask_about_model(found: setup.Detected) -> tuple[bool | None, bool | None]:
    """Whether to use the agent's model, and the judge. None is a question that was not asked."""
    host_model = judge = None
    if found.can_offer_model:
        say(setup.HOST_MODEL_OFFER)
        host_model = click.confirm("Use it?", default=True)
    if found.can_offer_judge and host_model is not False:
        say(setup.JUDGE_OFFER)
        judge = click.confirm("Check each turn?", default=False)
    return host_model, judge


def _show(survey: Survey) -> None:
    first, *others = survey.files
    rules = count(sum(survey.files.values()), "rule")
    if others:
        opening = f"{first} and {count(len(others), 'other file')} have {rules}."
    else:
        opening = f"{first} has {rules}."
    if survey.loaded_by:
        name = first if others else "it"
        loads = "loads" if len(survey.loaded_by) == 1 else "load"
        opening += f" {listed(survey.loaded_by)} {loads} {name}, so nothing is sent twice."
    talk(f"\n{opening}")
    if survey.not_loaded_by:
        talk(
            f"{listed(survey.not_loaded_by)} will not load {first}: "
            "`gitlearn import` proposes all its rules, for gitlearn to give."
        )
    if not survey.lines:
        talk(
            "No new line names a command or code to block. "
            "With a model, `gitlearn check --judge` checks work against every line."
        )
        return
    talk(f"{count(len(survey.lines), 'line')} can be enforced:")
    for line in survey.lines:
        talk(f"  {_heading(line)}")
        how = "blocks" if line.rule.enforce == "block" else "asks once at"
        talk(f"      {how} {redact_secrets(in_words.refused_acts(line.rule))}")
        if line.replay.commits or line.replay.commands or line.replay.step_due:
            talk(f"      {line.replay.counts}")
    if survey.left_off:
        talk(f"  Run `gitlearn init` again for {survey.left_off} more.")


def _heading(line: Line) -> str:
    return f"{line.found.id}  {one_line(redact_secrets(line.words).replace('**', ''), 76)}"


def _ask_which(lines: list[Line]) -> list[Line]:
    while lines:
        answer = click.prompt("Enforce these? [Y/n/pick]", default="y", show_default=False)
        answer = answer.strip().lower()
        if answer in ("y", "yes"):
            return lines
        if answer in ("p", "pick"):
            return [line for line in lines if click.confirm(f"  {_heading(line)}", default=True)]
        if answer in ("n", "no"):
            break
    return []


def _enforce(lines: list[Line], dry_run: bool) -> Written:
    written: Written = call(first_rules.write, lines, dry_run)
    if dry_run or not lines:
        return written
    talk(f"Wrote {count(len(lines), 'rule')} to .gitlearn/. Deleting a line ends its rule.")
    proof = call(prove, lines)
    if proof and proof.is_refused:
        talk(
            f"Tried {proof.attempt}: refused" + (f", citing {proof.cited}." if proof.cited else ".")
        )
    elif proof:
        talk(f"Tried {proof.attempt}: NOT refused. Is the gitlearn on your PATH this version?")
    talk("If a rule blocks wrongly, run `gitlearn pause ID`.")
    return written


def _offer_past_sessions() -> None:
    sessions = call(past_sessions)
    question = f"Propose rules from your corrections in {count(len(sessions), 'past session')}?"
    if sessions and click.confirm(question, default=True):
        capture_command.main(["--history"], obj=common.directory(), standalone_mode=False)


def _finish(result: Written, dry_run: bool, as_json: bool) -> None:
    if as_json:
        common.print_json(result)
    if not result.changes:
        talk("Nothing to change.")
    elif not dry_run:
        *steps, last = result.next_steps
        if not call(setup.needs_commit, result):
            last = f"Work as usual: {setup.WHAT_FOLLOWS}"
        talk("")
        for step in steps:
            talk(step)
        talk(f"Next: {last}")
