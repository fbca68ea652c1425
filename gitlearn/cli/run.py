"""`run`."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.capture import report
from gitlearn.cli.common import call, talk
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.text import count
from gitlearn.workflows.agent import wrap
from gitlearn.workflows.capture.admission import Options


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option(
    "--task", metavar="TEXT", help="Added to the prompt, and picks the rules; `-` for stdin."
)
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="A file or folder in play; repeatable."
)
@common.agent_option
@common.run_option
@common.model_option
@common.semantic_option
@click.option("--dry-run", is_flag=True, help="Print the prompt, and run nothing.")
def run_command(
    command: tuple[str, ...],
    task: str | None,
    paths: tuple[str, ...],
    model: str | None,
    **flags: Any,
) -> int:
    """Run any agent with its rules, then learn from its output.

    The prompt replaces `{prompt}` or `{prompt_file}` in COMMAND, or else is its standard input.
    The exit code is the command's.
    """
    options = Options(**flags)
    prepared = call(wrap.prepare, common.from_stdin(task), paths, options)
    if options.dry_run:
        common.say(prepared.prompt, nl=False)
        return 0
    talk(f"gitlearn: run {prepared.run} is given {count(prepared.rules, 'rule')}.")
    with tempfile.TemporaryDirectory(prefix="gitlearn-", ignore_cleanup_errors=True) as folder:
        output = Path(folder, "output")
        ended = wrap.execute(prepared, command, output)
        if ended.interrupted:
            talk("gitlearn: the run was interrupted, so nothing was recorded or captured.")
        else:
            _learn(prepared.run, ended.code, output, options, model)
    return ended.code


def _learn(run: str, code: int, output: Path, options: Options, model: str | None) -> None:
    """The exit code is the agent's, whatever goes wrong here."""
    try:
        report(call(wrap.learn, run, code, output, options, model), show=talk)
    except KeyboardInterrupt:
        talk("gitlearn: capture was interrupted.")
    except Exception as error:
        talk(f"gitlearn: capture failed: {redact_secrets(str(error))}")
