"""`install`, `export` and `completion`."""

from __future__ import annotations

from difflib import unified_diff
from typing import Any

import click

from gitlearn.adapters.rulefiles import exports
from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.core.errors import UsageError
from gitlearn.core.to_json import to_json
from gitlearn.workflows import browse
from gitlearn.workflows.install import setup
from gitlearn.workflows.install.edits import Edit, Written
from gitlearn.workflows.install.exporting import export
from gitlearn.workflows.install.targets import TARGETS

source_option = click.option(
    "--source", metavar="REQUIREMENT", help="Where CI installs gitlearn from, as pip takes it."
)


@click.command("install", epilog=f"Targets: {', '.join(TARGETS)}.")
@click.argument(
    "targets",
    nargs=-1,
    metavar="TARGET...",
    type=click.Choice(TARGETS, case_sensitive=False),
)
@click.option("--remove", is_flag=True, help="Undo it; with no TARGET, undo all.")
@click.option("--user", is_flag=True, help="For all your repositories that have .gitlearn.")
@source_option
@common.dry_run_option
@common.json_option
def install_command(targets: tuple[str, ...], user: bool, as_json: bool, **flags: Any) -> None:
    """Connect one agent, hook or CI, keeping what is there.

    Run it again to bring an earlier installation up to date.
    """
    if user:
        result = setup.install_for_user(targets, remove=flags["remove"], dry_run=flags["dry_run"])
    else:
        result = call(setup.install, targets, **flags)
    _report(result, flags["dry_run"], as_json)


@click.command("export", epilog=f"Targets: {', '.join(exports.TARGETS)}.")
@click.argument(
    "targets",
    nargs=-1,
    metavar="[TARGET...]",
    type=click.Choice(exports.TARGETS, case_sensitive=False),
)
@click.option(
    "--check", is_flag=True, help="Write nothing, and exit 1 if an export is out of date."
)
@click.option("--decisions", is_flag=True, help="Print every decision as JSON Lines instead.")
@common.agent_option
@common.dry_run_option
@common.json_option
def export_command(
    targets: tuple[str, ...],
    check: bool,
    decisions: bool,
    agent: str | None,
    dry_run: bool,
    as_json: bool,
) -> int:
    """Write the rules as another tool's rule files.

    With no TARGET it refreshes those that were exported before.
    """
    if decisions:
        if targets:
            raise UsageError("--decisions prints to standard output and takes no target.")
        for decision in call(browse.list_decisions, agent=agent):
            click.echo(to_json(decision, indent=None))
        return 0
    result = call(export, targets, agent=agent, dry_run=dry_run or check)
    _report(result, dry_run or check, as_json)
    if check and result.changes:
        talk(f"Out of date: run `{' '.join(['gitlearn export', *targets])}` and commit the result.")
    return int(check and bool(result.changes))


def _report(result: Written, dry_run: bool, as_json: bool) -> None:
    if as_json:
        common.print_json(result)
    else:
        for edit in result.changes:
            print_edit(edit, dry_run)
    if not result.changes:
        talk("Nothing to change.")
    elif not dry_run:
        for step in result.next_steps:
            talk(f"Next: {step}")


def print_edit(edit: Edit, dry_run: bool) -> None:
    if not dry_run:
        say(f"{edit.action.capitalize()}d {edit.path}")
        return
    say(f"Would {edit.action} {edit.path}", bold=True)
    old, new = [(text or "").splitlines() for text in (edit.before, edit.after)]
    for line in list(unified_diff(old, new, n=0, lineterm=""))[2:]:
        if not line.startswith("@@"):
            say(f"  {line}", fg="green" if line.startswith("+") else "red")


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print a script that completes commands, flags and ids.

    For example, put `eval "$(gitlearn completion bash)"` in ~/.bashrc.
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ctx.find_root().command, {}, "gitlearn", "_GITLEARN_COMPLETE").source())
