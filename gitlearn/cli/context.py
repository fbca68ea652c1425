"""`context`."""

from __future__ import annotations

import sys
from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import talk
from gitlearn.core.text import count, one_line, printable
from gitlearn.stores.workspace import within
from gitlearn.workflows.context.builder import Context, context
from gitlearn.workflows.context.reasons import REASONS, Reason

# Of each kind, `--explain` shows this many. `--json` has them all.
EXPLAINED = 8


@click.command("context")
@click.argument("task", required=False)
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="A file or folder in play; repeatable."
)
@click.option(
    "--budget", type=click.IntRange(min=0), metavar="TOKENS", help="Instead of the config's budget."
)
@click.option("--explain", is_flag=True, help="Say why each rule was given or left out.")
@common.agent_option
@common.run_option
@common.semantic_option
@click.option("--dry-run", is_flag=True, help="Do not count the rules as applied.")
@common.json_option
def context_command(task: str | None, as_json: bool, **flags: Any) -> None:
    """Print the rules that matter for TASK, inside the token budget.

    TASK may be `-`, for standard input.
    """
    text = common.from_stdin(task)
    result = within(common.directory(), lambda ws: context(ws, text, **flags), talk, hurried=True)
    if as_json:
        common.print_json(result)
    else:
        click.echo(printable(result.text) if sys.stdout.isatty() else result.text, nl=False)
    _report(result)


def _explain(reasons: list[Reason]) -> None:
    groups: dict[tuple[bool, str], list[Reason]] = {}
    for reason in reasons:
        groups.setdefault((reason.given, reason.why.partition(":")[0]), []).append(reason)
    for (given, why), group in groups.items():
        if given:
            talk(f"Given {len(group):,}, {why}:")
        else:
            words, fix = REASONS[why]
            talk(f"Left out {len(group):,} {words}. To change that, {fix}:")
        for reason in group[:EXPLAINED]:
            line = f"  {reason.id}  {one_line(reason.title, 60)}"
            if detail := reason.why.partition(": ")[2]:
                line += f"  ({detail})"
            talk(line)
        if group[EXPLAINED:]:
            talk(f"  and {len(group) - EXPLAINED:,} more")


def _report(result: Context) -> None:
    if result.explanation:
        _explain(result.explanation)
    elif result.omitted:
        parts = [f"{item.count:,} {REASONS[item.reason][0]}" for item in result.omitted]
        talk(f"Left out: {', '.join(parts)}. See --explain.")
    if result.pending:
        talk(f"{count(result.pending, 'change')} pending, and not given: run `gitlearn review`.")
    elif not (result.text or result.omitted):
        talk('No rules to give. Add one with `gitlearn capture "TEXT"`.')
