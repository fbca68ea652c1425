"""`shared`."""

from __future__ import annotations

from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.capture import report
from gitlearn.cli.common import call, say, talk
from gitlearn.workflows.shared import updating


@click.group("shared")
def shared_command() -> None:
    """Take rules from another repository, as reviewed copies."""


@shared_command.command("add")
@click.argument("name")
@click.argument("url")
@click.option("--ref", help="A branch or tag (default: its default branch).")
@click.option("--path", metavar="FOLDER", help="The folder in it that holds the rules.")
@common.dry_run_option
@common.json_option
def add(name: str, url: str, as_json: bool, **flags: Any) -> None:
    """Propose the rules of the git repository at URL."""
    report(
        call(updating.add, name, url, **flags),
        as_json,
        flags["dry_run"],
        nothing="Nothing to take.",
    )


@shared_command.command("update")
@click.argument("name", required=False)
@click.option(
    "--take", multiple=True, metavar="ID", help="Offer again a rule that you turned down."
)
@common.dry_run_option
@common.json_option
def update(name: str | None, take: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Propose what has changed in one source, or in all."""
    report(
        call(updating.update, name, take=take, dry_run=dry_run),
        as_json,
        dry_run,
        nothing="Nothing has changed.",
    )


@shared_command.command("remove")
@click.argument("name")
@common.dry_run_option
@common.json_option
def remove(name: str, dry_run: bool, as_json: bool) -> None:
    """Propose removing a source and its rules."""
    report(
        call(updating.remove, name, dry_run=dry_run), as_json, dry_run, nothing="No rule had to go."
    )


@shared_command.command("list")
@common.json_option
def list_sources(as_json: bool) -> None:
    """List the sources, and how old each pin is."""
    found = call(updating.listed)
    if as_json:
        common.print_json(found)
    elif found:
        say("\n".join(map(str, found)))
    else:
        talk("No source has been accepted yet: see `gitlearn shared add --help`.")
