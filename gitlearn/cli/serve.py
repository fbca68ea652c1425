"""`hook` and `mcp`, which agents call."""

from __future__ import annotations

import sys
from importlib.util import find_spec

import click

from gitlearn.cli import common
from gitlearn.core.errors import MissingExtraError


# Settings written for a newer gitlearn may pass options that this one does not know.
@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--host", metavar="NAME", help="The agent that sends the event.")
@click.option("--user", is_flag=True, help="Do nothing in a repository with no .gitlearn.")
@common.agent_option
@click.option("--drain", is_flag=True, help="Capture from the queued transcripts now.")
@click.option("--due", is_flag=True, hidden=True)
def hook_command(host: str | None, user: bool, agent: str | None, drain: bool, due: bool) -> None:
    """Answer an agent's hook event from stdin.

    It always exits 0. `gitlearn status` shows what failed.
    """
    from gitlearn import hook

    if drain:
        hook.drain(common.directory(), only_due=due)
    elif sys.stdin.isatty():
        common.talk("An agent calls this with an event on stdin: see `gitlearn install --help`.")
    elif reply := hook.respond(sys.stdin.buffer.read(), common.directory(), host, agent, user):
        click.echo(reply)


@click.command("mcp")
@common.agent_option
@common.run_option
def mcp_command(agent: str | None, run: str | None) -> None:
    """Serve the Model Context Protocol on stdin and stdout."""
    if not find_spec("mcp"):
        raise MissingExtraError("mcp", "The MCP server")
    from gitlearn.mcp_server import serve

    serve(common.directory(), agent, run)
