"""`lint`, and the two commands that git calls."""

from __future__ import annotations

from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, talk
from gitlearn.cli.render.findings import FORMATS, markdown, tally
from gitlearn.core.findings import Finding
from gitlearn.workflows.lint.linter import RULES, lint

format_option = click.option(
    "--format",
    "layout",
    type=click.Choice(list(FORMATS)),
    default="text",
    help="How to print findings.",
)


@click.command("lint", epilog=f"Rules: {', '.join(RULES)}.")
@click.argument("files", nargs=-1, type=click.Path(), metavar="[FILE...]")
@click.option("--staged", is_flag=True, help="Check what is about to be committed.")
@click.option("--base", metavar="REF", help="Check what differs from REF, by REF's config.")
@click.option("--select", multiple=True, metavar="RULE", help="Only these rules; repeatable.")
@click.option("--strict", is_flag=True, help="Treat warnings as errors.")
@click.option("--fix", is_flag=True, help="Add missing ids, respell metadata and follow renames.")
@format_option
@click.option(
    "--semantic/--no-semantic", help="Let embeddings find `similar` pairs too (default: no)."
)
@common.json_option
def lint_command(files: tuple[str, ...], layout: str, as_json: bool, **flags: Any) -> int:
    """Check rules, agent files and the config.

    With FILEs, it reports only what involves them, compared with the whole store.
    """
    findings = call(lint, files, **flags)
    status = report(findings, "json" if as_json else layout, "lint")
    if not findings:
        talk("No findings in the rules.")
    return status


def report(findings: list[Finding], layout: str, command: str) -> int:
    """Print the findings and their tally, and return the exit code."""
    text = markdown(findings, command) if layout == "markdown" else FORMATS[layout](findings)
    if text:
        click.echo(text)
    if findings:
        talk(f"{tally(findings)}.")
    return int(any(finding.severity == "error" for finding in findings))


@click.command("merge-driver")
@click.argument("base")
@click.argument("ours")
@click.argument("theirs")
@click.argument("path")
def merge_command(base: str, ours: str, theirs: str, path: str) -> int:
    """Merge a many-entry file entry by entry, leaving it in OURS."""
    from gitlearn.workflows.git_hooks import merge_files

    return 0 if call(merge_files, base, ours, theirs, path) else 1


@click.command("trailers")
@click.argument("message_file")
def trailers_command(message_file: str) -> None:
    """Add a Learning-Id trailer for each staged rule."""
    from gitlearn.workflows.git_hooks import add_trailers

    call(add_trailers, message_file)
