"""Ask a language model for JSON, through litellm or through a command of the user's choice."""

from __future__ import annotations

import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from gitlearn.adapters import programs
from gitlearn.adapters.hosts.host import Host
from gitlearn.adapters.models.json_reply import extract_json
from gitlearn.core.errors import GitlearnError, MissingExtraError

T = TypeVar("T")
Messages = list[dict[str, str]]

# Reasoning counts too, so a reply that is cut off is asked for again with the larger limit.
REPLY_TOKENS, MAX_REPLY_TOKENS = 8192, 32768
# Seconds before each new try, when a provider is busy.
PAUSES = (1.0, 4.0)
# Without these, importing litellm calls GitHub and loads any .env file that it finds.
_LITELLM_DEFAULTS = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_COMMAND_SETTING = "`git config gitlearn.modelCommand` or GITLEARN_MODEL_COMMAND"


@dataclass(frozen=True)
class Model:
    name: str | None  # provider/model or provider:model
    command: str | None = None  # used instead of `name` if set
    api_base: str | None = None
    timeout: float = 120  # seconds for each reply
    host: Host | None = None  # an agent's own command line, used instead of both
    before_call: Callable[[], None] = lambda: None  # may refuse the call

    @property
    def label(self) -> str:
        """What to record as the author. A command's arguments are left out: they may hold a key."""
        if self.host:
            return f"host/{self.host.name}"
        if self.command:
            return os.path.basename(_split(self.command)[0])
        if not self.name:
            raise _failure("No model is chosen: pass --model PROVIDER/MODEL")
        # Only a colon before any slash separates the provider: ollama/llama3:8b is a valid name.
        return re.sub(r"^([^/:]+):", r"\1/", self.name.strip())

    def ask(self, system: str, user: str, parse: Callable[[Any], T]) -> T:
        """`parse` of the JSON in the reply. After a ValueError the model is told why, once."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        reply = self._reply(messages)
        try:
            return parse(extract_json(reply))
        except ValueError as error:
            complaint = f"That reply could not be used: {error}. Answer again with only the JSON."
        # Anthropic refuses an empty message.
        messages.append({"role": "assistant", "content": reply.strip() or "(nothing)"})
        reply = self._reply([*messages, {"role": "user", "content": complaint}])
        try:
            return parse(extract_json(reply))
        except ValueError as error:
            raise _failure(
                f"{self.label} twice gave an unusable reply ({_quotable(str(error))}): "
                "try again, or choose a more capable model"
            ) from None

    def _reply(self, messages: Messages) -> str:
        self.before_call()
        try:
            return self._run(messages) if self.command or self.host else self._complete(messages)
        except (TimeoutError, subprocess.TimeoutExpired):
            raise _failure(
                f"{self.label} gave no reply within {self.timeout:g} seconds: "
                "try again, or choose a faster model"
            ) from None

    def _complete(self, messages: Messages) -> str:
        name, litellm = self.label, _import_litellm()
        options: dict[str, Any] = {"max_tokens": REPLY_TOKENS, "temperature": 0}
        pauses = list(PAUSES)
        while True:
            try:
                choice = self._request(litellm, messages, options)
            except litellm.Timeout:
                raise TimeoutError from None
            except Exception as error:  # litellm lets through whatever a provider's library raises
                if not _mend(options, pauses, error):
                    raise _failure(_explain(name, error, litellm)) from None
                continue
            if choice.finish_reason != "length":
                return str(choice.message.content or "")
            limit = next((key for key in options if key.endswith("tokens")), None)
            if limit is None or options[limit] >= MAX_REPLY_TOKENS:
                raise _failure(f"The reply of {name} was cut off: choose a model that reasons less")
            options[limit] = MAX_REPLY_TOKENS

    def _request(self, litellm: Any, messages: Messages, options: dict[str, Any]) -> Any:
        # litellm and its libraries warn of things that no user can change.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return litellm.completion(
                model=self.label,
                messages=messages,
                api_base=self.api_base,
                timeout=self.timeout,
                drop_params=True,
                max_retries=0,  # or the time-out multiplies, by a number that differs by provider
                **options,
            ).choices[0]

    def _run(self, messages: Messages) -> str:
        prompt = "\n\n".join(
            f"Your reply was:\n{m['content']}" if m["role"] == "assistant" else m["content"]
            for m in messages
        )
        try:
            # An empty folder, where an agent finds no project to read, edit or take hooks from.
            with tempfile.TemporaryDirectory(
                prefix="gitlearn-", ignore_cleanup_errors=True
            ) as made:
                folder = os.path.realpath(made)
                words, env = (
                    self.host.model_call(folder) if self.host else (_split(self.command or ""), {})
                )
                try:
                    done = _run_apart(words, env, folder, prompt, self.timeout)
                finally:
                    if self.host:
                        self.host.forget_call(folder)
        except OSError as error:
            raise _failure(
                f"The model command {self.label} could not start ({error.strerror}): "
                f"install it, or correct {_COMMAND_SETTING}"
            ) from None
        if done.returncode:
            # Some agents report a failure such as "not logged in" on stdout.
            last_line = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
            raise _failure(
                f"The model command {self.label} exited with status {done.returncode} "
                f"({_quotable(last_line) or 'no message'}): check that it works by itself"
            )
        return done.stdout


def _mend(options: dict[str, Any], pauses: list[float], error: Exception) -> bool:
    """Get ready to try again, if that could help."""
    status, text = getattr(error, "status_code", None), str(error)
    if pauses and (status in (429, 503, 529) or "overloaded" in text.lower()):
        time.sleep(pauses.pop(0))
        return True
    # litellm drops what a model refuses only if it knows the model, and so not for an alias.
    refused = next((key for key in options if status == 400 and key in text), None)
    if refused:
        value = options.pop(refused)
        if refused == "max_tokens" and "max_completion_tokens" in text:
            options["max_completion_tokens"] = value
    return bool(refused)


def _import_litellm() -> Any:
    for name, value in _LITELLM_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # litellm's own types make pydantic warn on stderr about things that no user can change.
    warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")
    try:
        import litellm
    except ImportError:
        raise MissingExtraError("llm", "Calling a model") from None
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    litellm.suppress_debug_info = True  # or each provider error prints a banner on stdout
    return litellm


def _explain(name: str, error: Exception, litellm: Any) -> str:
    status, text = getattr(error, "status_code", None), str(error)
    if "LLM Provider NOT provided" in text:
        return f"The model {name} has no known provider: write it as PROVIDER/MODEL, like openai/…"
    if status == 401 or re.search("api_key|API key", text, re.IGNORECASE):
        # The provider's words are left out because they often quote part of the key.
        return f"The API key for {name} is missing or was refused: set its provider's …_API_KEY"
    if status == 429:
        return f"The rate limit or quota for {name} is used up: try again later, or check your plan"
    if _never_connected(error):
        return f"Could not connect to {name}: check your network and `git config gitlearn.apiBase`"
    if isinstance(error, litellm.ContextWindowExceededError):
        return f"The prompt is too long for {name}: choose a model with a larger context window"
    advice = "check the model's name" if status in (400, 403, 404) else "try again later"
    return f"The request to {name} failed ({_quotable(text)}): {advice}"


def _never_connected(error: BaseException | None) -> bool:
    """litellm reports a refused connection as a server error; only its causes tell them apart."""
    seen = []
    while error is not None and error not in seen:
        seen.append(error)
        error = error.__cause__ or error.__context__
    return any(type(cause).__name__ == "ConnectError" for cause in seen)


def _split(command: str) -> list[str]:
    with suppress(ValueError):
        if words := programs.split(command):
            return words
    raise _failure(
        f"The model command is blank or has an unclosed quote: correct {_COMMAND_SETTING}"
    )


def _run_apart(
    words: list[str], env: dict[str, str], folder: str, prompt: str, timeout: float
) -> subprocess.CompletedProcess[str]:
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
        try:
            stdout, stderr = process.communicate(prompt, timeout)
        except BaseException:  # Ctrl-C too, which does not reach another session
            _kill_with_children(process)
            raise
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


def _quotable(text: str) -> str:
    """Another program's words on one short line, without any key from the environment."""
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_VARIABLE.search(name):
            text = text.replace(value.strip() or value, "***")
    return " ".join(_URL_CREDENTIALS.sub("", text).split())[:300].rstrip(".")


def _failure(sentence: str) -> GitlearnError:
    return GitlearnError("model", sentence + ".")
