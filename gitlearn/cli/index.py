"""`index`."""

from __future__ import annotations

import sys
from collections.abc import Iterable

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.core.errors import how_to_add
from gitlearn.core.text import count
from gitlearn.workflows.indexing import index


@click.command("index")
@click.option(
    "--semantic/--no-semantic", default=None, help="Embed too (default: if the extra is installed)."
)
@common.json_option
def index_command(semantic: bool | None, as_json: bool) -> None:
    """Update the index, and fetch what it lacks."""
    result = call(index, semantic=semantic, progress=_progress)
    if as_json:
        common.print_json(result)
        return
    embedded = "" if result.embedded is None else f"; embedded {result.embedded:,} new"
    say(
        f"Indexed {count(result.learnings, 'rule')} and "
        f"{count(result.decisions, 'decision')}{embedded}."
    )
    if result.embedded is None and semantic is None:
        talk(f"To search by meaning too, {how_to_add('semantic')}.")


def _progress(blocks: list[list[int]]) -> Iterable[list[int]]:
    if not blocks or not sys.stderr.isatty():
        yield from blocks
        return
    with click.progressbar(blocks, label="Embedding", file=sys.stderr) as bar:
        yield from bar
