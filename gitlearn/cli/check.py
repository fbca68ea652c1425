"""`check`."""

from __future__ import annotations

from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, talk
from gitlearn.cli.lint import format_option, report
from gitlearn.workflows.enforce.check import check


@click.command("check")
@click.argument("files", nargs=-1, type=click.Path(), metavar="[FILE...]")
@click.option("--staged", is_flag=True, help="Check what is about to be committed.")
@click.option("--base", metavar="REF", help="Check what this branch adds to REF, by REF's rules.")
@format_option
@common.json_option
def check_command(files: tuple[str, ...], layout: str, as_json: bool, **flags: Any) -> int:
    """Check changed code against the rules.

    It reads what is not committed yet or, if there is none of that, what this branch adds.
    `gitlearn:allow ID` on a line, or the one above, exempts it.
    """
    findings, what = call(check, files, **flags)
    status = report(findings, "json" if as_json else layout, "check")
    if what and not findings:
        talk(f"No findings in {what}.")
    return status
