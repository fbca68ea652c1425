"""`stats`."""

from __future__ import annotations

from pathlib import Path

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.render.dashboard import LEVELS, VERDICTS, page
from gitlearn.workflows.stats import LISTED, Stats, stats


@click.command("stats")
@click.option(
    "--html", metavar="FILE", type=click.Path(dir_okay=False), help="Write one self-contained page."
)
@common.agent_option
@common.json_option
def stats_command(html: str | None, agent: str | None, as_json: bool) -> None:
    """Show the pyramid, and five measures against their targets."""
    found = call(stats, agent=agent)
    if as_json:
        common.print_json({key: value for key, value in vars(found).items() if key != "learnings"})
    elif not html:
        _print(found)
    if html:
        Path(common.directory(), html).write_text(page(found), encoding="utf-8", errors="replace")
        talk(f"Wrote {html}: open it in a browser.")


def _print(found: Stats) -> None:
    for key, label in LEVELS.items():
        say(f"{found.pyramid[key]:>8,}  {label}")
    say()
    for measure in found.measures:
        verdict = VERDICTS[measure.met]
        say(f"{measure.name:30} {measure.shown:32} target {measure.goal:12} {verdict}".rstrip())
    if never := found.never_given:
        more = f" and {len(never) - LISTED:,} more" if never[LISTED:] else ""
        say(f"\nNever given: {' '.join(never[:LISTED])}{more}")
    for title, rows in (("Most cited", found.most_cited), ("Most failing", found.most_failing)):
        if rows:
            say(f"\n{title}:")
        for row in rows:
            say(f"{row.count:>8,}  {row.id}  {row.title}")
