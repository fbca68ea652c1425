"""`stats`."""

from __future__ import annotations

from pathlib import Path

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.render import stats_words
from gitlearn.cli.render.dashboard import VERDICTS, page
from gitlearn.core.text import one_line
from gitlearn.workflows.stats.report import LISTED, Stats, stats

_DECISIONS = {
    "decisions": "logged",
    "validated": "worked",
    "anti_patterns": "failed",
    "archived": "archived",
}


@click.command("stats")
@click.option(
    "--html", metavar="FILE", type=click.Path(dir_okay=False), help="Write one self-contained page."
)
@common.agent_option
@common.json_option
def stats_command(html: str | None, agent: str | None, as_json: bool) -> None:
    """Show whether the rules help, and which to fix next."""
    found = call(stats, agent=agent)
    if as_json:
        common.print_json({key: value for key, value in vars(found).items() if key != "learnings"})
    elif not html:
        _print(found)
    if html:
        Path(common.directory(), html).write_text(page(found), encoding="utf-8", errors="replace")
        talk(f"Wrote {html}: open it in a browser.")


def _print(found: Stats) -> None:
    say(stats_words.coverage(found.summary))
    say(stats_words.results(found.summary))
    if found.summary.found:
        say(stats_words.judged(found.summary))
    _print_problems(found)
    _print_working(found)
    if found.idle:
        say(f"\n{stats_words.idle(found.idle)}")
    if found.pyramid["decisions"]:
        _print_decisions(found)
    if found.fix_next or found.working:
        talk("Next: `gitlearn show ID` lists every call that a rule stopped in this clone.")
    elif not found.summary.sessions:
        talk("Next: work with an agent as usual. `gitlearn status` says if its hooks run.")


def _print_problems(found: Stats) -> None:
    if found.fix_next:
        say("\nFix next", bold=True)
    for number, problem in enumerate(found.fix_next[:LISTED], 1):
        kind = stats_words.KINDS[problem.kind]
        say(f'{number:<2} {kind:16} "{one_line(problem.title, 50)}": {problem.why}')
        if problem.calls:
            say(f"     {stats_words.calls(problem)}")
        say(f"     {problem.fix}")
    _print_rest(len(found.fix_next))


def _print_working(found: Stats) -> None:
    if found.working:
        say(f"\n{'Working':46} sessions  then fixed  last stopped", bold=True)
    for row in found.working[:LISTED]:
        rule = f"{row.id} {one_line(row.title, 35)}"
        say(f"  {rule:44} {row.sessions:8,}  {row.complied:10,}  {stats_words.last_stopped(row)}")
    _print_rest(len(found.working))


def _print_rest(total: int) -> None:
    if total > LISTED:
        say(f"and {total - LISTED:,} more: --html and --json have them all.")


def _print_decisions(found: Stats) -> None:
    """Only for a team that logs decisions."""
    say("\nDecisions", bold=True)
    for key, label in _DECISIONS.items():
        say(f"{found.pyramid[key]:>8,}  {label}")
    for measure in found.measures:
        if measure.met is not None:
            goal = f"target {measure.goal:12} {VERDICTS[measure.met]}"
            say(f"  {measure.name:30} {measure.shown:32} {goal}")
    for title, rows in (("Most cited", found.most_cited), ("Most failing", found.most_failing)):
        if rows:
            say(f"\n{title}", bold=True)
        for row in rows:
            say(f"{row.count:>8,}  {row.id}  {row.title}")
