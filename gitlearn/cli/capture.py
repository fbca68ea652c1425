"""`capture` and `import`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from gitlearn.adapters import hosts
from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.core.constants import SOURCES
from gitlearn.core.layout import SHARED
from gitlearn.core.model import CATEGORIES
from gitlearn.core.text import count, one_line
from gitlearn.workflows.capture.admission import Options, Skipped
from gitlearn.workflows.capture.dispatch import capture
from gitlearn.workflows.capture.propose import Captured

if TYPE_CHECKING:
    from gitlearn.core.transcript import Transcript

MANY = 20
_ROUTINE = ("left-out", "duplicate", "retired")

personal_option = click.option(
    "--personal", is_flag=True, help="For you alone, in all your repositories; needs no review."
)
no_commit_option = click.option(
    "--no-commit", is_flag=True, help="Only write the file, for a sandbox's own PR."
)


@click.command("capture")
@click.argument("text", required=False)
@click.option("--title", help="Default: taken from the text.")
@click.option("--category", metavar="NAME", help=f"{', '.join(CATEGORIES)} (default: tip).")
@click.option("--source", metavar="NAME", help=f"{', '.join(SOURCES)} (default: manual).")
@click.option("--confidence", metavar="0-1", help="Default: 1.00, 0.95 or 0.80, by source.")
@click.option("--tier", metavar="NAME", help="core gives it to every session.")
@click.option(
    "--path", "paths", multiple=True, metavar="PATTERN", help="The files it applies to; repeatable."
)
@common.trigger_options
@click.option("--ref", metavar="URL", help="A link or commit as evidence.")
@click.option("--transcript", metavar="FILE", help="Learn from an agent's session; `-` for stdin.")
@personal_option
@click.option("--history", is_flag=True, help="Learn from this repository's past sessions.")
@click.option(
    "--yes", "-y", is_flag=True, help="With --history, do not ask before calling a model."
)
@click.option(
    "--comment", metavar="TEXT", help="Keep a reviewer's comment if it is a durable rule."
)
@click.option(
    "--remember", metavar="RULE", help="Save RULE as manual, with --comment as its evidence."
)
@click.option(
    "--pr", type=click.IntRange(min=1), metavar="N", help="Read a pull request's comments."
)
@click.option("--pr-since", metavar="DATE", help="Read all pull request comments since DATE.")
@common.model_option
@common.agent_option
@common.run_option
@common.accept_option
@no_commit_option
@common.semantic_option
@common.dry_run_option
@common.json_option
def capture_command(
    text: str | None,
    transcript: str | None,
    comment: str | None,
    yes: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Propose a rule, from your words or from a session.

    TEXT may be `-`, for standard input.
    """
    flags.update(transcript=_read(transcript), comment=common.from_stdin(comment))
    at_terminal = any(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    flags["for_agent"] = hosts.is_agents_shell(at_terminal=at_terminal)
    if flags["history"]:
        total = agree_to_history(flags["model"], yes)
        flags["progress"] = lambda done: talk(f"Read {done} of {count(total, 'session')}.")
    result = call(capture, common.from_stdin(text), **flags)
    # Of a transcript in which nobody spoke, that has been said already.
    is_mute = flags["transcript"] and not flags["transcript"].has_people
    if result.proposed or result.skipped or not is_mute:
        report(result, as_json, flags["dry_run"])
    elif as_json:
        common.print_json(result)


def agree_to_history(model: str | None, yes: bool) -> int:
    """Say what reading the past sessions costs, and return how many there are."""
    from gitlearn.workflows.capture.history import estimate

    cost = call(estimate, model)
    found = f"Found {count(cost.sessions, 'unread session')} of this repository."
    if not cost.calls:
        if cost.sessions:
            found += " Without `--model host`, most corrections will be missed."
        talk(found)
        return cost.sessions
    talk(f"{found} Reading takes {count(cost.calls, 'call')} to {' and '.join(cost.models)}.")
    common.ask_to_go_ahead(yes)
    return cost.sessions


def _read(transcript: str | None) -> Transcript | None:
    if transcript is None:
        return None
    from pathlib import Path

    from gitlearn.adapters.transcripts import read_stream, read_transcript

    if transcript == "-":
        return read_stream(sys.stdin.buffer, "Standard input")
    return read_transcript(Path(common.directory(), transcript))


@click.command("import")
@click.argument("files", nargs=-1, type=click.Path(), metavar="[FILE...]")
@click.option("--section", metavar="HEADING", help="Only what is under this heading.")
@click.option("--keep", is_flag=True, help="Keep the rules whose line has gone, unlinked.")
@personal_option
@common.model_option
@common.agent_option
@common.accept_option
@no_commit_option
@common.semantic_option
@common.dry_run_option
@common.json_option
def import_command(files: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Propose the rules in AGENTS.md and other tools' files.

    With no FILE it finds them. A FILE may be a folder. The files are left as they are.
    Run it again after a file has changed, and it proposes the edits and retirements.
    """
    from gitlearn.workflows.imports.importing import import_files

    how = {name: flags.pop(name) for name in ("section", "model", "personal", "keep")}
    result = call(import_files, files, Options(**flags), **how)
    report(result, as_json, flags["dry_run"])


def report(
    result: Captured,
    as_json: bool = False,
    dry_run: bool = False,
    show: Callable[[str], None] = say,
    nothing: str | None = None,
) -> None:
    if as_json:
        common.print_json(result)
    else:
        _print(result, dry_run, show)
    talk(nothing if nothing and not result.proposed else _next_step(result, dry_run))


def _print(result: Captured, dry_run: bool, show: Callable[[str], None]) -> None:
    verb = "Proposed" if result.commit else "Wrote"
    if dry_run:
        verb = "Would propose"
    # Only some kinds of result have these.
    extra, accepted = vars(result), set(result.accepted)
    kinds = dict.fromkeys(result.edited, "an edit of ")
    kinds |= dict.fromkeys(extra.get("removed", ()), "retiring ")
    for learning in result.proposed:
        state = "Accepted" if learning.id in accepted else verb
        # Accepted words from a session may have been read by nobody, so none is cut off.
        is_unread = learning.id in accepted and learning.run
        words = one_line(learning.text) if is_unread else learning.title
        again = extra.get("repeats", {}).get(learning.id)
        marks = f" (in {again + 1} sessions)" if again else ""
        if learning.needs:
            marks += f" (needs `{learning.needs[0]}`)"
        if learning.enforce:
            marks += " (blocks)" if learning.enforce == "block" else " (blocks once)"
        show(f"{state} {kinds.get(learning.id, '')}{learning.id} {words}{marks}")
    _print_skipped(result.skipped, everything=dry_run)
    if result.commit and accepted:
        show(f"Commit {result.commit[:12]}")
    if core := extra.get("core"):
        talk(f"Suggested for every session: {' '.join(core)}.")


def _print_skipped(skipped: list[Skipped], everything: bool) -> None:
    shown = skipped
    if len(skipped) > MANY and not everything:
        shown = [each for each in skipped if each.reason not in _ROUTINE]
    for each in shown:
        talk(f'Skipped ({each.reason}) "{one_line(each.text, 60)}": {each.message.rstrip(".")}.')
    if rest := len(skipped) - len(shown):
        talk(f"Left out {count(rest, 'passage')} as no rule, or as known: --dry-run lists each.")


def _next_step(result: Captured, dry_run: bool) -> str:
    waiting = [learning for learning in result.proposed if learning.id not in result.accepted]
    if result.accepted and not waiting:
        shared = all(SHARED in each.file or each.is_personal for each in result.proposed)
        flag = "" if shared else " --agent NAME"
        return f"Next: `gitlearn context{flag}` shows what an agent is given."
    if not waiting:
        return "Nothing was proposed." if result.skipped else "Nothing to learn."
    if dry_run:
        return "Nothing was changed. Run it without --dry-run to propose."
    if result.commit is None:
        files = {learning.file for learning in waiting}
        what = files.pop() if len(files) == 1 else count(len(files), "new file")
        return f"Next: commit {what} with your work."
    if len(waiting) > MANY // 2:
        return f"Next: `gitlearn review --edit` shows all {len(waiting):,} as one list."
    return f"Next: `gitlearn review` to accept or reject {'it' if len(waiting) == 1 else 'them'}."
