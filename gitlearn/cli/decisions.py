"""`decide`, `cite`, `outcome` and `maintain`."""

from __future__ import annotations

from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.core.errors import UsageError
from gitlearn.core.text import count
from gitlearn.workflows import record

any_id = common.ids_of("accepted", "decision")


@click.command("decide")
@click.argument("text", required=False)
@click.option("--why", metavar="TEXT", help="The reason for it.")
@click.option("--confidence", metavar="0-1", help="Default: 0.80.")
@click.option(
    "--path", "paths", multiple=True, metavar="PATTERN", help="What it concerns; repeatable."
)
@click.option(
    "--commit",
    metavar="REF",
    help="The commit that carries it out, so that git can give its outcome.",
)
@click.option("--architectural", is_flag=True, help="Never archive it.")
@click.option("--jsonl", metavar="FILE", help="Log many, one JSON object a line; `-` for stdin.")
@common.agent_option
@common.run_option
@common.dry_run_option
@common.json_option
def decide_command(text: str | None, jsonl: str | None, as_json: bool, **flags: Any) -> None:
    """Log a decision, with no review, and print its id."""
    if (text is None) == (jsonl is None):
        raise UsageError("Give either the decision as TEXT, or --jsonl FILE.")
    if jsonl:
        result = call(record.decide_many, common.read_text(jsonl), jsonl, **flags)
    else:
        result = call(record.decide, common.from_stdin(text) or "", **flags)
    if as_json:
        common.print_json(result)
    elif result.ids:
        say("\n".join(result.ids))
    verb = "Would log" if flags["dry_run"] else "Logged"
    talk(
        f"{verb} {count(len(result.ids), 'decision')}. "
        "`gitlearn maintain` proposes rules from those that recur."
    )


@click.command("cite")
@click.argument("ids", nargs=-1, required=True, metavar="ID...", shell_complete=any_id)
@common.run_option
@common.dry_run_option
@common.json_option
def cite_command(ids: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Count a reference to rules or decisions, once a run."""
    cited = call(record.cite, ids, **flags)
    if as_json:
        common.print_json({"cited": cited})
    else:
        say(f"{'Would cite' if flags['dry_run'] else 'Cited'} {' '.join(cited)}")


@click.command("outcome")
@click.argument("id", shell_complete=any_id)
@click.argument("result", type=click.Choice(["success", "failure"], case_sensitive=False))
@click.option("--reason", metavar="TEXT", help="What happened.")
@common.run_option
@common.dry_run_option
@common.json_option
def outcome_command(id: str, result: str, as_json: bool, **flags: Any) -> None:
    """Record how a decision, a rule or a run turned out."""
    recorded = call(record.outcome, id, result, **flags)
    if as_json:
        common.print_json(recorded)
    else:
        verb = "Would record" if flags["dry_run"] else "Recorded"
        noun = "rule" if recorded.of == "learning" else recorded.of
        say(f"{verb} {recorded.result} for {noun} {recorded.id}")


@click.command("maintain")
@click.option("--as-of", metavar="DATE", help="Judge ages and evidence as of this date.")
@common.model_option
@common.dry_run_option
@common.json_option
def maintain_command(as_json: bool, **flags: Any) -> None:
    """Propose new rules, merges and retirements from their use."""
    # Imported here, because agents run `decide` and `cite` often, and those need neither.
    from gitlearn.cli.render.changes import list_changes
    from gitlearn.workflows.maintain.pipeline import maintain

    result = call(maintain, progress=lambda step: talk(f"{step}..."), **flags)
    if as_json:
        common.print_json(result)
    else:
        list_changes(result.proposed)
    talk(
        f"Saw {count(result.decisions, 'decision')} and the events of "
        f"{count(result.clones, 'clone')}; git gave {count(result.outcomes, 'new outcome')}."
    )
    if result.awaiting:
        more = f" and {len(result.awaiting) - 5:,} more" if result.awaiting[5:] else ""
        talk(
            f"Awaiting an outcome: {' '.join(result.awaiting[:5])}{more}. "
            "Give one with `gitlearn outcome`."
        )
    proposed = count(len(result.proposed), "change")
    archived = count(len(result.archived), "decision")
    if flags["dry_run"]:
        talk(f"Would propose {proposed} and archive {archived}.")
    elif result.proposed:
        talk(f"Proposed {proposed} and archived {archived}. Next: `gitlearn review`.")
    else:
        talk(f"Proposed {proposed} and archived {archived}.")
