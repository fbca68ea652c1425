"""Closing the loop for any agent: give it the rules, run it, and learn from what it printed."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gitlearn.adapters import child
from gitlearn.adapters.transcripts import read_transcript
from gitlearn.core.decoding import decode, split_front_matter
from gitlearn.core.events import random_id
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import Captured
from gitlearn.workflows.capture.transcript import capture_run
from gitlearn.workflows.context.builder import context
from gitlearn.workflows.record import record_run


@dataclass(frozen=True)
class Prepared:
    run: str
    prompt: str
    rules: int
    directory: str


@dataclass(frozen=True)
class Ended:
    code: int
    interrupted: bool


def prepare(ws: Workspace, task: str | None, paths: Sequence[str], options: Options) -> Prepared:
    run = options.run or f"r-{random_id()}"
    instructions = _instructions(ws, options.agent)
    given = context(
        ws,
        task,
        paths=paths,
        agent=options.agent,
        run=run,
        semantic=options.semantic,
        dry_run=options.dry_run,
    )
    parts = [instructions.strip(), task and f"## Task\n\n{task.strip()}", given.text.strip()]
    if not any(parts):
        ws.note("The prompt is empty: give the task with --task TEXT, or pipe it to `--task -`.")
    prompt = "\n\n".join(filter(None, parts)) + "\n"
    return Prepared(run, prompt, len(given.core + given.patterns), ws.git.start)


def _instructions(ws: Workspace, name: str | None) -> str:
    agent = ws.agent(name)
    if not (agent and agent.file):
        return ""
    _, body = split_front_matter(decode(ws.settings_file(agent.file) or b"", agent.file))
    return body


def execute(prepared: Prepared, command: Sequence[str], output: Path) -> Ended:
    """The prompt replaces `{prompt}` or `{prompt_file}` in the command, or else is its input."""
    with tempfile.TemporaryDirectory(prefix="gitlearn-") as folder, output.open("wb") as copy:
        file = Path(folder, "prompt.md")
        file.write_text(prepared.prompt, encoding="utf-8")
        values = {"{prompt}": prepared.prompt, "{prompt_file}": str(file)}
        # In one pass, so that a rule which mentions a placeholder is left as it is.
        words = [re.sub(r"\{prompt(?:_file)?\}", lambda m: values[m[0]], word) for word in command]
        stdin = prepared.prompt.encode() if words == list(command) else None
        env = {**os.environ, "GITLEARN_RUN": prepared.run}
        return Ended(*child.run(words, prepared.directory, env, stdin, copy))


def learn(
    ws: Workspace, run_id: str, code: int, output: Path, options: Options, model: str | None
) -> Captured:
    record_run(ws, run_id, "failure" if code else "success", f"exit code {code}")
    if output.stat().st_size >= child.MAX_KEPT_BYTES:
        ws.note(f"Only the first {child.MAX_KEPT_BYTES >> 20} MiB of the output were read.")
    run = read_transcript(output)
    run.id = run_id
    # In plain output, a line labelled "User:" is whatever the agent chose to print.
    return capture_run(ws, run, options, model=model, people=run.format != "plain")
