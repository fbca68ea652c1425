"""Get a model's reply from another program: the person's own command, or an agent's."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from gitlearn.adapters import programs
from gitlearn.adapters.hosts.host import Host
from gitlearn.adapters.hosts.model_call import ModelCall
from gitlearn.adapters.models.schema import Schema
from gitlearn.core.errors import GitlearnError

_SETTING = "`git config gitlearn.modelCommand` or GITLEARN_MODEL_COMMAND"
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Claude Code and Gemini CLI replace `@path` in a prompt with the file, even when tools are off.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=[^\s@])")
_UNKNOWN_MODEL = re.compile(
    r"model.{0,120}?(?:not.?found|not exist|unavailable|not (?:available|supported)|access)"
    r"|(?:unknown|invalid|unsupported) model",
    re.IGNORECASE | re.DOTALL,
)

Done = subprocess.CompletedProcess[str]
_running: set[subprocess.Popen[str]] = set()


@dataclass(frozen=True)
class HostModel:
    """An agent's own command line, used as a model."""

    host: Host
    # The next is tried only if the provider does not have a model. None is the host's default.
    names: tuple[str | None, ...] = (None,)
    provider: str | None = None


def ask_command(command: str, prompt: str, timeout: float) -> str:
    words = split(command)
    name = os.path.basename(words[0])
    try:
        with _empty_folder() as folder:
            done = _run(words, {}, folder, prompt, timeout)
    except OSError as error:
        problem = f"The model command {name} could not start ({error.strerror})"
        raise GitlearnError("model", problem, f"install it, or correct {_SETTING}") from None
    if done.returncode:
        raise _exit_error(name, done.returncode, done.stderr.strip() or done.stdout, None)
    return done.stdout


def ask_host(model: HostModel, prompt: str, schema: Schema | None, timeout: float) -> str:
    host, label = model.host, f"host/{model.host.name}"
    # In JSON this escape is the same character, so the model still reads and quotes it as one.
    prompt = _MENTION.sub(r"\\u0040", prompt)
    for name in model.names:
        try:
            with _empty_folder() as folder:
                words, env = host.model_call(ModelCall(folder, name, model.provider, schema))
                try:
                    done = _run(words, env, folder, prompt, timeout)
                finally:
                    host.forget_call(folder)
        except OSError as error:
            problem = f"The model command {label} could not start ({error.strerror})"
            raise GitlearnError("model", problem, f"check that `{host.name}` runs") from None
        reply = host.model_reply(done.stdout)
        if not done.returncode:
            return reply.replace(r"\\u0040", "@")
        # Some agents report a failure such as "not logged in" on stdout.
        said = f"{done.stderr.strip()}\n{reply.strip()}".strip()
        # Codex repeats the prompt on stderr, and its words are not the failure's.
        said = said.rpartition(prompt.strip())[2]
        if not _UNKNOWN_MODEL.search(said):
            raise _exit_error(label, done.returncode, said, host.model_advice(said))
    advice = f"name a model that it has with `git config gitlearn.{host.name}.model NAME`"
    raise _exit_error(label, done.returncode, said, advice)


def stop_calls() -> None:
    """End the calls that other threads wait for. Ctrl-C does not reach them."""
    for process in list(_running):
        _kill_with_children(process)


def split(command: str) -> list[str]:
    with suppress(ValueError):
        if words := programs.split(command):
            return words
    problem = "The model command is blank or has an unclosed quote"
    raise GitlearnError("model", problem, f"correct {_SETTING}")


def quotable(text: str) -> str:
    """Another program's words on one short line, without any key from the environment."""
    for name, value in dict(os.environ).items():
        if len(value) >= 8 and _SECRET_VARIABLE.search(name):
            text = text.replace(value.strip() or value, "***")
    text = _COLOUR.sub("", _URL_CREDENTIALS.sub("", text))
    return " ".join(text.split())[:300].rstrip(".")


def _exit_error(label: str, status: int, said: str, advice: str | None) -> GitlearnError:
    last_line = quotable(said.strip().rpartition("\n")[2]) or "no message"
    problem = f"The model command {label} exited with status {status} ({last_line})"
    return GitlearnError("model", problem, advice or "check that it works by itself")


@contextmanager
def _empty_folder() -> Iterator[str]:
    """A place where an agent finds no project to read, edit or take hooks from."""
    with tempfile.TemporaryDirectory(prefix="gitlearn-", ignore_cleanup_errors=True) as made:
        yield os.path.realpath(made)


def _run(words: list[str], env: dict[str, str], folder: str, prompt: str, timeout: float) -> Done:
    with subprocess.Popen(
        [programs.require(os.path.expanduser(words[0])), *words[1:]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=folder,
        env={**os.environ, **env, "GITLEARN_NESTED": "1", "PWD": folder},
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
        creationflags=programs.NO_WINDOW,
    ) as process:
        _running.add(process)
        try:
            stdout, stderr = process.communicate(prompt, timeout)
        except BaseException:  # Ctrl-C too, which does not reach another session
            _kill_with_children(process)
            raise
        finally:
            _running.discard(process)
    return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)


def _kill_with_children(process: subprocess.Popen[str]) -> None:
    if sys.platform == "win32":
        # An agent's command is a script whose children would keep the pipes open.
        subprocess.run(
            [programs.require("taskkill"), "/F", "/T", "/PID", str(process.pid)],
            capture_output=True,
        )
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
