"""`pause`."""

from __future__ import annotations

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.core.text import parse_time
from gitlearn.workflows.pause import DEFAULT_DURATION, Pause, pause


@click.command("pause")
@click.argument("id", required=False, shell_complete=common.ids_of("accepted"))
@click.option(
    "--for",
    "duration",
    default=DEFAULT_DURATION,
    metavar="TIME",
    help=f"Such as 30m or 2d (default: {DEFAULT_DURATION}). 0 ends the pause.",
)
@common.json_option
def pause_command(id: str | None, duration: str, as_json: bool) -> None:
    """Let one rule, or all, block nothing for a while.

    It holds in this clone only, ends by itself and proposes nothing. ID may also be a place that a
    refusal named, such as AGENTS.md:28.
    """
    result = call(pause, id, duration=duration)
    if as_json:
        common.print_json(result)
    elif result.started:
        say(f"Paused {in_words(result.started)}")
    else:
        for ended in result.ended:
            say(f"Ended the pause of {ended.id or 'every rule'}")
        if not result.ended:
            talk("That rule has no pause of its own." if id else "Nothing was paused.")
        for other in result.paused:
            talk(f"Still paused: {in_words(other)}.")
    if result.started and result.started.id is None:
        talk("Next: `gitlearn pause --for 0` ends this sooner.")
    elif result.started and ":" not in (result.started.id or ""):
        talk(f"Next: if the rule is wrong, `gitlearn edit {result.started.id}`.")


def in_words(paused: Pause) -> str:
    end = parse_time(paused.until).astimezone()
    return f"{paused.id or 'every rule'} until {end:%Y-%m-%d %H:%M}"
