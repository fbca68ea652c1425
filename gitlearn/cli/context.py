"""`context`."""

from __future__ import annotations

import sys
from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, talk
from gitlearn.core.text import count, one_line, printable
from gitlearn.workflows.context.builder import Context, context

_REASONS = {
    "max-applied": "over max_applied",
    "not-relevant": "not relevant to the task",
    "out-of-scope": "scoped to other paths",
    "budget": "over the token budget",
    "duplicate": "much the same as one given",
    "core-cap": "over the core's ceiling",
    "muted": "retired in this clone",
}


@click.command("context")
@click.argument("task", required=False)
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="A file or folder in play; repeatable."
)
@click.option(
    "--budget", type=click.IntRange(min=0), metavar="TOKENS", help="Instead of the config's budget."
)
@click.option("--explain", is_flag=True, help="Say why each learning was given or left out.")
@common.agent_option
@common.run_option
@common.semantic_option
@click.option("--dry-run", is_flag=True, help="Do not count the rules as applied.")
@common.json_option
def context_command(task: str | None, as_json: bool, **flags: Any) -> None:
    """Print the rules that matter for TASK, inside the token budget.

    TASK may be `-`, for standard input.
    """
    result = call(context, common.from_stdin(task), **flags)
    if as_json:
        common.print_json(result)
    else:
        click.echo(printable(result.text) if sys.stdout.isatty() else result.text, nl=False)
    _report(result)


def _report(result: Context) -> None:
    for reason in result.explanation:
        talk(
            f"{reason.id}  {'given' if reason.given else 'left out'}: "
            f"{_REASONS.get(reason.why, reason.why)}  ({one_line(reason.title, 50)})"
        )
    if result.omitted:
        parts = [f"{item.count:,} {_REASONS[item.reason]}" for item in result.omitted]
        talk(f"Left out: {', '.join(parts)}." + ("" if result.explanation else " See --explain."))
    if result.pending:
        talk(f"{count(result.pending, 'change')} pending, and not given: run `gitlearn review`.")
    elif not (result.text or result.omitted):
        talk('No learnings to give. Add one with `gitlearn capture "TEXT"`.')
