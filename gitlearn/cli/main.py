"""The `gitlearn` command: finding a subcommand, and handling every error in one place."""

from __future__ import annotations

import gc
import io
import sys
from importlib import import_module

import click

from gitlearn import __version__
from gitlearn.core.errors import GitlearnError

BUG, INTERRUPTED = 3, 130
# Each command's module, which is imported only when the command is run.
SECTIONS = {
    "Everyday": {
        "init": "init",
        "capture": "capture",
        "review": "review",
        "pr": "remote",
        "pause": "pause",
        "status": "browse",
        "list": "browse",
        "show": "browse",
        "edit": "revise",
        "retire": "revise",
        "check": "check",
        "stats": "stats",
    },
    "Review": {"accept": "accept_reject", "reject": "accept_reject", "lint": "lint"},
    "Rule files": {"import": "capture", "export": "install", "graduate": "revise"},
    "Share": {"shared": "shared", "sync": "remote"},
    "Agents": {
        "context": "context",
        "run": "run",
        "search": "browse",
        "mcp": "serve",
        "hook": "serve",
    },
    "Decisions": dict.fromkeys(("decide", "cite", "outcome", "maintain"), "decisions"),
    "Set up": {"install": "install", "index": "index", "completion": "install"},
    "Called by git": {"merge-driver": "lint", "trailers": "lint"},
}
_MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _MODULES:
            return None
        found = vars(import_module(f"gitlearn.cli.{_MODULES[name]}")).values()
        return next(item for item in found if isinstance(item, click.Command) and item.name == name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            nearest = get_close_matches(args[0], _MODULES, n=1)
            ctx.fail(
                f"No such command '{args[0]}'."
                + (f" Did you mean '{nearest[0]}'?" if nearest else "")
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shown = SECTIONS if ctx.meta.get("all") else {"Everyday": SECTIONS["Everyday"]}
        for title, names in shown.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:12}", c.get_short_help_str(62)) for c in commands])
        if len(shown) == 1:
            formatter.write_paragraph()
            formatter.write_text("`gitlearn --help-all` lists the other commands.")


def _help_all(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        ctx.meta["all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("-C", "directory", default=".", metavar="DIR", help="Run as if started in DIR.")
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_help_all,
    help="List every command and exit.",
)
@click.version_option(__version__, prog_name="gitlearn")
@click.pass_context
def cli(ctx: click.Context, directory: str) -> None:
    """Keep your AGENTS.md: gitlearn makes it stick, and adds what you had to say twice.

    When you correct an agent, gitlearn makes a proposal. Accept it, and it is a rule. A rule can
    block the mistake. If it blocks wrongly, pause it.
    """
    ctx.obj = directory


def run(args: list[str]) -> int:
    """Run a command line and return its exit code."""
    try:
        return cli.main(args, "gitlearn", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        advice = f" See `{context.command_path} --help`." if context else ""
        return _fail(args, "usage", error.format_message() + advice, error.exit_code)
    except GitlearnError as error:
        return _fail(args, error.code, error.message, error.exit_code)
    except click.Abort:
        return INTERRUPTED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _fail(args, "io", f"{where}{error.strerror or error}: fix that and run it again.", 1)
    except Exception:
        return _fail(
            args, "bug", f"This is a bug in gitlearn: please report it with {_crash_log()}.", BUG
        )


def _fail(args: list[str], code: str, message: str, status: int) -> int:
    # Imported here, like those below, because a command that succeeds needs none of them.
    from gitlearn.cli.common import print_json, talk
    from gitlearn.core.guards.checks import redact_secrets

    message = redact_secrets(message)
    own = args[: args.index("--")] if "--" in args else args
    if "--json" in own or " --format json " in f" {' '.join(own)} ".replace("=", " "):
        print_json({"error": {"code": code, "message": message}})
    talk(f"error: {message}")
    # To an agent's host, exit status 2 from a hook means "erase the user's prompt".
    command = args[2:3] if args[:1] == ["-C"] else args[:1]
    return 0 if command == ["hook"] else status


def _crash_log() -> str:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix="gitlearn-", suffix=".log", delete=False
    ) as log:
        log.write(
            f"gitlearn {__version__}, "
            f"Python {sys.version} on {sys.platform}\n\n{traceback.format_exc()}"
        )
    return log.name


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # A command makes many objects and few cycles, so frequent collection only slows it.
    gc.set_threshold(200_000, 20, 20)
    status = run(sys.argv[1:])
    # Spares the interpreter's last collection, a tenth of a short run.
    gc.freeze()
    sys.exit(status)
