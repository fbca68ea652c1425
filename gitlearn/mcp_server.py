"""The MCP server. An agent can read, propose and keep records here; only a person can accept."""

import os
import sys
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from gitlearn import __version__
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import random_id
from gitlearn.core.to_json import to_json
from gitlearn.library import Learnings

# An editor keeps one server for days. After this long with no call, a new run and cap begin.
IDLE_SECONDS = 2 * 3600
INSTRUCTIONS = (
    "gitlearn holds the rules that this team has taught its agents. Call `context` with the task "
    "before starting work, and `cite` the ids of the rules that you followed."
)
Paths = Annotated[
    list[str] | None, Field(description="Files or folders, from the repository's root")
]
Confidence = Annotated[float | None, Field(description="From 0 to 1; 0.8 if left out")]


class _Run:
    """The run is the server's to name: an agent that could choose one could dodge the cap."""

    def __init__(self, fixed: str | None) -> None:
        self._fixed, self._id, self._last = fixed, "", 0.0

    def current(self) -> str:
        if time.time() - self._last > IDLE_SECONDS:
            self._id = f"mcp-{random_id()}"
        self._last = time.time()
        return self._fixed or self._id


def build(directory: str, agent: str | None, fixed_run: str | None) -> MCPServer:
    app = MCPServer("gitlearn", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
    run = _Run(fixed_run)

    def call(job: Callable[[Learnings], Any]) -> str:
        try:
            result = job(Learnings(Learnings(directory).root))
        except (GitlearnError, OSError) as error:
            raise ToolError(str(error)) from None
        if isinstance(result, list):
            # Gemini CLI parses a result that is JSON, and fails unless it is an object.
            result = {"results": result}
        return result if isinstance(result, str) else to_json(result)

    # Without these hints a tool counts as destructive, and Codex will not run it unasked.
    def kind(*, reads: bool) -> Callable[[Callable[..., str]], Callable[..., str]]:
        hints = ToolAnnotations(read_only_hint=reads, destructive_hint=False, open_world_hint=False)
        return app.tool(structured_output=False, annotations=hints)

    reading, tool = kind(reads=True), kind(reads=False)

    @reading
    def context(
        task: Annotated[
            str, Field(description="What you are about to do, in a sentence or two")
        ] = "",
        paths: Paths = None,
    ) -> str:
        """Get the team's reviewed rules for a task. Call it first, and when the task changes."""
        flags: dict[str, Any] = {"path": paths or (), "agent": agent, "run": run.current()}
        text = call(lambda store: store.context(task, **flags).text)
        return text or "No rules apply."

    @reading
    def search(
        query: Annotated[str, Field(description="Words, an identifier or an error message")],
        limit: int = 10,
        decisions: Annotated[
            bool, Field(description="Search unreviewed past decisions instead")
        ] = False,
    ) -> str:
        """Look up what the team has learned on a subject, such as an error you have just met."""
        flags: dict[str, Any] = {"limit": limit, "agent": agent, "decisions": decisions}
        flags |= {"for_agent": True} if decisions else {}
        return call(lambda store: store.search(query, **flags))

    @tool
    def capture(
        text: Annotated[
            str, Field(description="One imperative rule that stands alone, with its reason")
        ],
        title: str | None = None,
        category: Literal["tip", "warning", "pattern", "tool-usage", "error-fix"] = "tip",
        confidence: Confidence = None,
        paths: Annotated[
            list[str] | None, Field(description="Gitignore-style patterns that scope it")
        ] = None,
        command: Annotated[
            list[str] | None, Field(description="Commands at which to recall it: `pip install`")
        ] = None,
        adds: Annotated[
            list[str] | None, Field(description="Literal text whose adding recalls it: `print(`")
        ] = None,
        unless: Annotated[
            list[str] | None, Field(description="Text that excuses such a command or line")
        ] = None,
        needs: Annotated[
            list[str] | None, Field(description="A command to run after any change: `make lint`")
        ] = None,
        branch: Annotated[
            list[str] | None, Field(description="The only branches where it holds: `release/*`")
        ] = None,
        tool: Annotated[
            list[str] | None, Field(description="MCP tools at which to recall it: `SERVER/TOOL`")
        ] = None,
    ) -> str:
        """Propose a rule for review: a correction you were given, or a fix you confirmed.

        Use it only for what will hold in future tasks, never for progress notes or secrets. Most
        tasks teach nothing, and a session may propose only a few.
        """
        fields: dict[str, Any] = {"title": title, "category": category, "confidence": confidence}
        fields |= {"path": paths or (), "agent": agent, "run": run.current(), "source": "auto"}
        fields |= {"command": command, "adds": adds, "unless": unless, "needs": needs}
        fields |= {"branch": branch, "tool": tool}
        return call(lambda store: store.capture(text, for_agent=True, **fields))

    @tool
    def log_decision(
        text: Annotated[str, Field(description="What you chose, and in what situation")],
        why: str | None = None,
        confidence: Confidence = None,
        paths: Paths = None,
        commit: Annotated[str | None, Field(description="The commit that carries it out")] = None,
        architectural: Annotated[
            bool, Field(description="Whether it shapes the whole system")
        ] = False,
    ) -> str:
        """Log a choice between real alternatives. Choices that recur become proposed rules."""
        fields: dict[str, Any] = {"why": why, "confidence": confidence, "commit": commit}
        fields |= {"path": paths or (), "architectural": architectural, "agent": agent}
        return call(lambda store: store.decide(text, run=run.current(), **fields))

    @tool
    def record_outcome(
        id: Annotated[str, Field(description="A decision's or a rule's id")],
        outcome: Literal["success", "failure"],
        reason: Annotated[str | None, Field(description="For a failure, what went wrong")] = None,
    ) -> str:
        """Record whether a decision or a rule worked, once you have seen the result."""
        return call(lambda store: store.outcome(id, outcome, reason=reason, run=run.current()))

    @tool
    def cite(
        ids: Annotated[list[str], Field(description="Ids as `context` shows them in brackets")],
    ) -> str:
        """Say which rules or decisions changed what you did. Do not cite one that you only read."""
        return call(lambda store: {"cited": store.cite(ids, run=run.current())})

    return app


def serve(directory: str, agent: str | None, run: str | None) -> None:
    if directory == ".":
        directory = os.environ.get("CLAUDE_PROJECT_DIR") or directory
    if sys.stdin.isatty():
        print(
            "gitlearn is serving MCP on stdin and stdout; an agent should start it.",
            file=sys.stderr,
        )
    build(os.path.abspath(directory), agent, run).run()
