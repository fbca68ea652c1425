"""`hook` and `mcp`, which agents call."""

from __future__ import annotations

from importlib.util import find_spec

import click

from gitlearn.cli import common
from gitlearn.core.errors import MissingExtraError


@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("args", nargs=-1, type=click.UNPROCESSED, metavar="")
def hook_command(args: tuple[str, ...]) -> None:
    """Answer an agent's hook event from stdin.

    It always exits 0. `gitlearn status` shows what failed.

    \b
    --host NAME   The agent that sends the event.
    --user        Do nothing in a repository that has no rules.
    --agent NAME  Give this named agent's rules too.
    --drain       Capture from the queued transcripts now.
    """
    from gitlearn import hook

    hook.main(list(args), common.directory())


@click.command("mcp")
@common.agent_option
@common.run_option
def mcp_command(agent: str | None, run: str | None) -> None:
    """Serve the Model Context Protocol on stdin and stdout."""
    if not find_spec("mcp"):
        raise MissingExtraError("mcp", "The MCP server")
    from gitlearn.mcp_server import serve

    serve(common.directory(), agent, run)
