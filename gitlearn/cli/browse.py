"""`list`, `search`, `show` and `status`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from gitlearn.cli import common, pause
from gitlearn.cli.common import call, say, talk
from gitlearn.core import fields
from gitlearn.core.layout import SHARED, conventional_location
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.workflows import browse
from gitlearn.workflows.agent.report import SessionReport
from gitlearn.workflows.context.reasons import REASONS
from gitlearn.workflows.status import Status, status

decisions_option = click.option("--decisions", is_flag=True, help="Decisions instead of rules.")

_COMMANDS_SHOWN = 10


@click.command("list")
@click.option("--path", "paths", multiple=True, help="Only those that hold for this; repeatable.")
@click.option("--personal", is_flag=True, help="Only your own rules.")
@decisions_option
@common.agent_option
@common.json_option
def list_command(decisions: bool, agent: str | None, as_json: bool, **which: Any) -> None:
    """List the rules."""
    rows = (
        call(browse.list_decisions, agent=agent)
        if decisions
        else call(browse.list_learnings, agent=agent, **which)
    )
    if decisions:
        empty = "No decisions yet: log one with `gitlearn decide`."
    elif which["paths"]:
        empty = "No rule applies there."
    else:
        empty = "No rules yet: see `gitlearn status`."
    _rows(rows, as_json, empty)


@click.command("search")
@click.argument("query")
@click.option(
    "--limit", type=int, default=10, show_default=True, metavar="N", help="How many to show."
)
@decisions_option
@common.agent_option
@common.semantic_option
@common.json_option
def search_command(query: str, decisions: bool, as_json: bool, **flags: Any) -> None:
    """Find rules by their words or meaning."""
    text = common.from_stdin(query) or ""
    rows = (
        call(browse.search_decisions, text, **flags)
        if decisions
        else call(browse.search_learnings, text, **flags)
    )
    _rows(rows, as_json, "Nothing matches.")


def _rows(rows: Sequence[Learning | Decision], as_json: bool, empty: str) -> None:
    if as_json:
        common.print_json(rows)
    elif rows:
        ended = call(browse.ended) if isinstance(rows[0], Learning) else set()
        say("\n".join(_row(row, row.id in ended) for row in rows))
    else:
        talk(empty)


def _row(row: Learning | Decision, has_ended: bool) -> str:
    if isinstance(row, Decision):
        state = "archived" if row.archived else row.outcome or "-"
        return f"{row.id}  {row.confidence:.2f} {state:8} {one_line(row.text, 100)}"
    agents = None if row.file.startswith(SHARED) else conventional_location(row.file) or row.file
    force = "not in force" if has_ended else row.enforce and f"enforced: {row.enforce}"
    marks = [browse.origin_of(row) or agents, force]
    scope = f"  ({one_line(', '.join(row.paths))})" if row.paths else ""
    ending = "".join(f"  [{one_line(mark)}]" for mark in marks if mark)
    tier = "core" if row.tier == "core" else ""
    return f"{row.id}  {tier:4} {row.category:10} {row.source:8} {row.title}{scope}{ending}"


@click.command("show")
@click.argument("id", shell_complete=common.ids_of("accepted", "pending", "decision"))
@common.json_option
def show_command(id: str, as_json: bool) -> None:
    """Show a rule, a decision, or what a session was given.

    For a line of AGENTS.md, give FILE:LINE. For a session, give its id, or `last` for the latest.
    """
    found = call(browse.show, id)
    if as_json:
        common.print_json(found)
    elif isinstance(found, Decision):
        say(f"{found.id}  {found.text}\n")
        _fields({key: value for key, value in vars(found).items() if key not in ("id", "text")})
    elif isinstance(found, SessionReport):
        _show_session(found)
    else:
        _show_learning(found)


def _show_session(report: SessionReport) -> None:
    say(f"Session {report.session}", bold=True)
    started = False
    for delivery in report.deliveries:
        whose = f" of subagent {delivery.subagent}" if delivery.subagent else ""
        step = delivery.moment.rpartition("-")[2].replace("subagent", "start")
        if delivery.moment == "start" and started:
            step = "start again, having lost its context"
        started |= delivery.moment == "start"
        size = f"{count(len(delivery.given), 'rule')}, {delivery.tokens:,} tokens"
        say(f"\n{delivery.at[:19]}Z  {step}{whose}: {size}")
        for rule in delivery.given:
            why = f"  ({rule.why})" if rule.why else ""
            say(f"  {rule.id}  {one_line(rule.title, 60)}{why}")
        for omission in delivery.omitted:
            ids = " ".join(omission.ids[:5])
            if omission.count > 5:
                ids += " …"
            words, _ = REASONS.get(omission.reason, (omission.reason, ""))
            say(f"  Left out {omission.count:,} {words}: {ids}")
    if report.commands:
        last = f", of which the last {_COMMANDS_SHOWN}"
        is_cut = len(report.commands) > _COMMANDS_SHOWN
        say(f"\nRan {count(len(report.commands), 'command')}{last if is_cut else ''}:")
    for ran in report.commands[-_COMMANDS_SHOWN:]:
        say(f"  {ran.status:11} {one_line(ran.command, 80)}")
    say()
    _fields({"changed": report.changed})
    _fields({"stopped": report.stopped, "overridden": report.overridden})
    talk("`gitlearn show ID` says when a rule is given.")


def _show_learning(shown: browse.Shown) -> None:
    say(f"{shown.id} [{shown.category}] {shown.title}", bold=True)
    say(f"\n{shown.body}\n")
    _fields(
        {
            "status": shown.status,
            "origin": shown.origin,
            "core": shown.tier == "core",
            **fields.described(shown, "setting"),
        }
    )
    _fields(
        {
            "given": shown.given,
            "refuses": shown.refuses,
            "source": fields.provenance(shown),
            "evidence": shown.evidence,
            "said again": [f'"{words}"' for words in shown.said_again],
            "ref": shown.ref,
            "file": shown.file,
            "awaiting": shown.changes,
            "usage": [f"{name} {n:,}" for name, n in vars(shown.usage).items() if n],
        }
    )
    if shown.stopped_calls:
        say("\nStopped in this clone:")
    for stop in shown.stopped_calls:
        say(f"  {stop.at[:10]} {stop.at[11:16]}Z  session {stop.session[:8]}  {stop.call}")
    if shown.history:
        say("\nHistory:")
    for revision in shown.history:
        say(
            f"  {revision.commit[:12]}  {revision.date[:10]}  {revision.action} by "
            f"{revision.author}"
        )


def _fields(values: dict[str, Any]) -> None:
    """A line for each value that is set."""
    for name, value in values.items():
        if not value:
            continue
        if isinstance(value, list):
            value = ", ".join(value)
        elif value is True:
            value = "yes"
        say(f"{name.replace('_', ' ').capitalize() + ':':11} {one_line(str(value), 400)}")


@click.command("status")
@common.json_option
def status_command(as_json: bool) -> None:
    """Show what is in force, pending, sent or failing."""
    found = call(status)
    if as_json:
        common.print_json(found)
        return
    commit = found.trusted_commit[:12] if found.trusted_commit else "no commit yet"
    fetched = (
        "never fetched"
        if found.seconds_since_fetch is None
        else f"fetched {_span(found.seconds_since_fetch)} ago"
    )
    _fields(
        {
            "rules": f"{found.core + found.patterns:,}, from {found.trusted_ref} ({commit})",
            "reviewed": "in pull requests" if found.workflow == "pull-request" else "by you",
            "remote": found.remote and f"{found.remote}, {fetched}",
            "decisions": found.decisions,
            "proposals": str(found.pending),
            "edited": found.uncommitted and f"{found.uncommitted} uncommitted, and so ignored",
            "retired here": found.muted,
            "paused": [pause.in_words(each) for each in found.paused],
            "queued": found.queued_transcripts and count(found.queued_transcripts, "transcript"),
        }
    )
    for pin in found.shared:
        _fields({"shared": str(pin)})
    for sentence in found.warnings:
        _fields({"warning": sentence})
    for host in found.hosts:
        state = host.advice or f"Its hooks last fired at {(host.fired or '')[:19]}Z."
        _fields({"agent": f"{host.host}. {state}"})
        if host.fired or "no" in host.works.values():
            say(" " * 12 + "; ".join(f"{name}: {how}" for name, how in host.works.items()))
        for name, limit in host.limits.items():
            say(" " * 12 + f"{name}: {limit}")
    for name in found.unconnected_hosts:
        _fields({"agent": f"{name}. It is not connected: run `gitlearn install {name}`."})
    for sent in found.sent:
        _fields({"sent": f"{sent.id} on {sent.branch} for {_span(sent.seconds)}: {sent.title}"})
    for failure in found.failures:
        _fields({"failed": f"{failure.what} at {failure.at[:19]}Z: {failure.message}"})
    if step := _next_step(found):
        talk(f"Next: {step}.")


def _next_step(found: Status) -> str | None:
    if found.uncommitted:
        then = ", then `gitlearn review`" if found.pending else ""
        return f"commit the edited rules{then}"
    if found.pending:
        return "`gitlearn review`"
    if found.sent:
        return "`gitlearn sync`, once the pull request is merged"
    return None if found.core or found.patterns else '`gitlearn capture "TEXT"`'


def _span(seconds: int) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    return next(
        (count(seconds // size, unit) for unit, size in units if seconds >= size), "under a minute"
    )
