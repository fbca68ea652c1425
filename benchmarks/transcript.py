"""Peak memory and time of `gitlearn capture --transcript` on a large generated transcript.

    python benchmarks/transcript.py [--megabytes 200] [--format claude|array|plain]

Peak memory is the whole process's resident size (Linux and macOS), with embeddings if installed.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

FORMATS = ("claude", "array", "plain")


def exchanges(megabytes: int) -> Iterator[tuple[str, str, str, bool]]:
    """Prompt, command, output and failure. The two rules come first, where losing is easiest."""
    yield "Run the tests.", "pytest", "bash: pytest: command not found", True
    yield "", "uv run pytest", "12 passed", False
    yield "From now on, run the linter before you commit.", "ruff check", "All passed", False
    step = size = 0
    while size < megabytes * 1e6:
        step += 1
        output = f"module_{step}.py: compiled without warnings\n" * (20, 60, 400)[step % 3]
        size += len(output)
        yield f"Now build part {step}." * (step % 10 == 0), f"make part{step}", output, False


def messages(megabytes: int) -> Iterator[dict[str, object]]:
    for prompt, command, output, failed in exchanges(megabytes):
        if prompt:
            yield {"role": "user", "content": prompt}
        call = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        yield {"role": "assistant", "content": [call]}
        result = {"type": "tool_result", "tool_use_id": command, "is_error": failed}
        yield {"role": "user", "content": [{**result, "content": output}]}


def pieces(form: str, megabytes: int) -> Iterator[str]:
    if form == "plain":
        for prompt, command, output, _ in exchanges(megabytes):
            yield f"User: {prompt}\n" * bool(prompt) + f"$ {command}\n{output}\n"
    elif form == "claude":
        for message in messages(megabytes):
            yield json.dumps({"type": message["role"], "sessionId": "s", "message": message}) + "\n"
    else:
        for index, message in enumerate(messages(megabytes)):
            yield ("," if index else "[") + json.dumps(message)
        yield "]"


def measure(path: Path) -> str:
    """Capture in a new repository beside the file."""
    for command in ("init --quiet", "config user.name Ada", "config user.email ada@example.com"):
        subprocess.run(["git", *command.split()], cwd=path.parent, check=True)
    capture = [sys.executable, "-m", "gitlearn", "-C", path.parent, "capture", "--json"]
    started = time.perf_counter()
    with subprocess.Popen(
        [*capture, "--model", "none", "--transcript", path],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - started
    if "error" in result:
        sys.exit(result["error"]["message"])
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"peak {peak / 1e6:.0f} MB, {seconds:.1f} s, {len(result['proposed'])} of 2 rules"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--format", choices=FORMATS, action="append")
    arguments = parser.parse_args()
    for form in arguments.format or FORMATS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "transcript")
            with path.open("w", encoding="utf-8") as file:
                file.writelines(pieces(form, arguments.megabytes))
            print(f"{form:7}{path.stat().st_size / 1e6:.0f} MB file: {measure(path)}")


if __name__ == "__main__":
    main()
