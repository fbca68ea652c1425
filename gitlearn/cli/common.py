"""What commands share: options, the call into a workflow, and the two output streams."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import click

from gitlearn.core.decoding import MAX_FILE_BYTES, decode
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.text import printable
from gitlearn.stores.workspace import Workspace, within

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

P = ParamSpec("P")
T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what would happen, and change nothing."
)
agent_option = click.option(
    "--agent", metavar="NAME|FILE", help="An agent's name, or its .agentuse or .md file."
)
run_option = click.option(
    "--run", envvar="GITLEARN_RUN", metavar="ID", help="The agent run (default: $GITLEARN_RUN)."
)
model_option = click.option(
    "--model", metavar="MODEL", help="`host` for your agent's own, PROVIDER/MODEL, or `none`."
)
accept_option = click.option(
    "--accept", is_flag=True, help="Accept at once, on the current branch."
)
replace_option = click.option("--replace", is_flag=True, help="Retire the rule that it relates to.")
keep_both_option = click.option(
    "--keep-both", is_flag=True, help="Mark it as distinct from what it relates to."
)
semantic_option = click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Use embeddings (default: if the model is on disk).",
)


def trigger_options(command: Callable[P, T]) -> Callable[P, T]:
    """The flags that say when a rule applies. One that is not given is None."""
    repeatable = {
        "--command": ("COMMAND", "Applies when the agent runs this"),
        "--adds": ("TEXT", "Applies when the agent adds this to a file"),
        "--unless": ("TEXT", "Excuses a command or line that also holds this"),
        "--needs": (
            "COMMAND",
            "This must pass after the last change, before finishing or --command",
        ),
        "--branch": ("NAME", "Applies only on this branch, where * matches anything"),
        "--tool": ("SERVER/TOOL", "Applies when the agent calls this MCP tool"),
    }
    command = click.option(
        "--enforce", metavar="HOW", help="block the mistake, block it once a session, or none."
    )(command)
    for flag, (metavar, meaning) in reversed(repeatable.items()):
        command = click.option(
            flag,
            multiple=True,
            metavar=metavar,
            help=f"{meaning}; repeatable.",
            callback=lambda _context, _option, values: values or None,
        )(command)
    return command


def directory() -> str:
    return str(click.get_current_context().obj)


def call(job: Callable[Concatenate[Workspace, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    return within(directory(), lambda ws: job(ws, *args, **kwargs), talk)


def say(text: str = "", **style: Any) -> None:
    """Data, on stdout. Users' text cannot steer the terminal."""
    click.secho(printable(text), **style)


def talk(text: str) -> None:
    """Remarks, on stderr. A line never starts with `::`, which a CI runner would obey."""
    click.echo(printable(text).replace("\n::", "\n ::").replace("##[", "## ["), err=True)


def print_json(value: Any) -> None:
    from gitlearn.core.to_json import to_json

    click.echo(to_json(value))


def from_stdin(argument: str | None) -> str | None:
    return read_text("-") if argument == "-" else argument


def read_text(file: str) -> str:
    if file == "-":
        return decode(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "Standard input")
    with open(os.path.join(directory(), file), "rb") as source:
        return decode(source.read(MAX_FILE_BYTES + 1), file)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ids_of(*kinds: str) -> Callable[[click.Context, click.Parameter, str], list[CompletionItem]]:
    """Shell completion of `accepted`, `pending` and `decision` ids."""

    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        from gitlearn.workflows.browse import titles

        try:
            found = within(
                ctx.find_root().params["directory"] or ".",
                lambda ws: titles(ws, kinds, typed),
                lambda _: None,
            )
        except GitlearnError:
            return []
        return [CompletionItem(id, help=printable(title)) for id, title in found.items()]

    return complete


def ask_to_go_ahead(yes: bool) -> None:
    if yes:
        return
    if not is_interactive():
        raise UsageError("There is no terminal to ask in: give --yes to go ahead.")
    click.confirm("Go ahead?", default=True, abort=True, err=True)
