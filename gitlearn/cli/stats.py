"""`stats`."""

from __future__ import annotations

from pathlib import Path

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.render.dashboard import BY_WORDS, COUNTS, LEVELS, VERDICTS, counts, page
from gitlearn.core.text import one_line
from gitlearn.workflows.stats import LISTED, Stats, stats


@click.command("stats")
@click.option(
    "--html", metavar="FILE", type=click.Path(dir_okay=False), help="Write one self-contained page."
)
@common.agent_option
@common.json_option
def stats_command(html: str | None, agent: str | None, as_json: bool) -> None:
    """Show which rules are given, stop agents, or are ignored."""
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
        if found.pyramid[key] or key in ("core", "patterns"):
            say(f"{found.pyramid[key]:>8,}  {label}")
    _print_rules(found)
    say()
    for measure in found.measures:
        goal = f"target {measure.goal:12} {VERDICTS[measure.met]}" if measure.goal else BY_WORDS
        say(f"{measure.name:30} {measure.shown:32} {goal}".rstrip())
    if never := found.never_given:
        more = f" and {len(never) - LISTED:,} more" if never[LISTED:] else ""
        say(f"\nNever given: {' '.join(never[:LISTED])}{more}")
    for title, rows in (("Most cited", found.most_cited), ("Most failing", found.most_failing)):
        if rows:
            say(f"\n{title}:")
        for row in rows:
            say(f"{row.count:>8,}  {row.id}  {row.title}")


def _print_rules(found: Stats) -> None:
    """Those that were broken come first."""
    rows = [row for row in found.learnings if any(counts(row.usage))]
    rows.sort(key=lambda row: (-sum(counts(row.usage)[1:]), -row.usage.applied))
    if rows:
        say("\n" + "".join(f"{name:>12}" for name in COUNTS))
    for row in rows[: 2 * LISTED]:
        numbers = "".join(f"{number:>12,}" for number in counts(row.usage))
        say(f"{numbers}  {row.learning.id}  {one_line(row.learning.title, 50)}")
    if rest := rows[2 * LISTED :]:
        say(f"and {len(rest):,} more: --html and --json have them all.")
