"""A loopback server with scripted replies, in OpenAI's and Anthropic's wire formats."""

import json

from loopback import Loopback

_CUT = "cut off"
_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}


class FakeModel(Loopback):
    """Use `url` as the API base of an openai/… or anthropic/… model, with any key."""

    def __init__(self):
        self._script = []

    def say(self, *replies):
        """Queue replies: text as it is, anything else as JSON."""
        self._script += [(200, r if isinstance(r, str) else json.dumps(r)) for r in replies]

    def fail(self, status, message="Scripted failure"):
        self._script.append((status, message))

    def cut_off(self, text):
        self._script.append((_CUT, text))

    def hang(self):
        self._script.append((None, ""))

    @property
    def prompts(self):
        """All the text of each request so far, whatever its format."""
        sent = [request.json for request in self.requests]
        return [_text([body.get("system", ""), *body["messages"]]) for body in sent]

    def respond(self, request):
        status, text = self._script.pop(0) if self._script else (500, "No reply was scripted")
        if status is None:
            return None
        if status not in (200, _CUT):
            error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": text}
            return status, {"type": "error", "error": error}, {}
        wire_format = _anthropic if request.path.endswith("/messages") else _openai
        return (
            200,
            {"id": "reply-1", "model": request.json["model"], **wire_format(text, status == _CUT)},
            {},
        )


def _text(content):
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("content") or content.get("text", ""))
    return content


def _openai(text, is_cut):
    message = {"role": "assistant", "content": text}
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [
            {"index": 0, "message": message, "finish_reason": "length" if is_cut else "stop"}
        ],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def _anthropic(text, is_cut):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if is_cut else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
