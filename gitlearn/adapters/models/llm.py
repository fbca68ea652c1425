"""Ask a language model for JSON, through litellm or through a command of the user's choice."""

from __future__ import annotations

import logging
import os
import re
import subprocess
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from gitlearn.adapters.models import commands
from gitlearn.adapters.models.commands import HostModel, quotable
from gitlearn.adapters.models.commands import stop_calls as stop_calls
from gitlearn.adapters.models.json_reply import extract_json
from gitlearn.adapters.models.schema import Schema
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
_IMPORT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Model:
    """Several threads may ask one model at once."""

    name: str | None  # provider/model or provider:model
    command: str | None = None  # used instead of `name` if set
    api_base: str | None = None
    timeout: float = 120  # seconds for each reply
    host: HostModel | None = None  # an agent's own command line, used instead of both
    before_call: Callable[[], None] = lambda: None  # may refuse the call

    @property
    def label(self) -> str:
        """What to record as the author. A command's arguments are left out: they may hold a key."""
        if self.host:
            return f"host/{self.host.host.name}"
        if self.command:
            return os.path.basename(commands.split(self.command)[0])
        if not self.name:
            raise _failure("No model is chosen: pass --model PROVIDER/MODEL")
        # Only a colon before any slash separates the provider: ollama/llama3:8b is a valid name.
        return re.sub(r"^([^/:]+):", r"\1/", self.name.strip())

    def ask(
        self, system: str, user: str, parse: Callable[[Any], T], schema: Schema | None = None
    ) -> T:
        """`parse` of the JSON in the reply. After a ValueError the model is told why, once.

        Only some hosts hold the reply to `schema`, so `system` must describe its form too.
        """
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        reply = self._reply(messages, schema)
        try:
            return parse(extract_json(reply))
        except ValueError as error:
            complaint = f"That reply could not be used: {error}. Answer again with only the JSON."
        # Anthropic refuses an empty message.
        messages.append({"role": "assistant", "content": reply.strip() or "(nothing)"})
        reply = self._reply([*messages, {"role": "user", "content": complaint}], schema)
        try:
            return parse(extract_json(reply))
        except ValueError as error:
            raise _failure(
                f"{self.label} twice gave an unusable reply ({quotable(str(error))}): "
                "try again, or choose a more capable model"
            ) from None

    def _reply(self, messages: Messages, schema: Schema | None) -> str:
        self.before_call()
        try:
            if self.host:
                return commands.ask_host(self.host, _as_text(messages), schema, self.timeout)
            if self.command:
                return commands.ask_command(self.command, _as_text(messages), self.timeout)
            return self._complete(messages)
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
                if not _prepare_retry(options, pauses, error):
                    raise _failure(_explain(name, error, litellm)) from None
                continue
            if choice.finish_reason != "length":
                return str(choice.message.content or "")
            limit = next((key for key in options if key.endswith("tokens")), None)
            if limit is None or options[limit] >= MAX_REPLY_TOKENS:
                raise _failure(f"The reply of {name} was cut off: choose a model that reasons less")
            options[limit] = MAX_REPLY_TOKENS

    def _request(self, litellm: Any, messages: Messages, options: dict[str, Any]) -> Any:
        return litellm.completion(
            model=self.label,
            messages=messages,
            api_base=self.api_base,
            timeout=self.timeout,
            drop_params=True,
            max_retries=0,  # or the time-out multiplies, by a number that differs by provider
            **options,
        ).choices[0]


def _as_text(messages: Messages) -> str:
    parts = []
    for message in messages:
        opening = "Your reply was:\n" if message["role"] == "assistant" else ""
        parts.append(opening + message["content"])
    return "\n\n".join(parts)


def _prepare_retry(options: dict[str, Any], pauses: list[float], error: Exception) -> bool:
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
    """Imported only when it is used, since that takes seconds."""
    with _IMPORT_LOCK:
        for name, value in _LITELLM_DEFAULTS.items():
            os.environ.setdefault(name, value)
        # These libraries warn on stderr about things that no user can change.
        warnings.filterwarnings("ignore", module="litellm|pydantic|openai|httpx")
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
    return f"The request to {name} failed ({quotable(text)}): {advice}"


def _never_connected(error: BaseException | None) -> bool:
    """litellm reports a refused connection as a server error; only its causes tell them apart."""
    seen = []
    while error is not None and error not in seen:
        seen.append(error)
        error = error.__cause__ or error.__context__
    return any(type(cause).__name__ == "ConnectError" for cause in seen)


def _failure(sentence: str) -> GitlearnError:
    return GitlearnError("model", sentence + ".")
