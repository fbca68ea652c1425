"""A model on loopback that plays a script, in the four wire formats that the hosts speak."""

import json
from dataclasses import dataclass

from loopback import Loopback

EXTRACTING = "Note each lasting rule"
JUDGING = "You check a piece of work against"


@dataclass
class Tool:
    name: str
    # Text for one of Codex's free-form tools, and otherwise an object.
    arguments: object
    namespace: str | None = None


class ScriptedModel(Loopback):
    """`steps` answer an agent's requests in turn. `found` answers gitlearn's own question."""

    def __init__(self):
        self.steps, self.found = [], []
        self.seen, self.asked = [], []
        # The names of models that this provider does not have.
        self.missing = []
        # The judge's answer, and the requests for it.
        self.findings, self.judged = [], []

    def respond(self, request):
        body, text = request.json, json.dumps(request.json, ensure_ascii=False)
        wire = next((wire for end, wire in _WIRES.items() if request.path.endswith(end)), None)
        if wire is None or body is None:
            return (200, {"input_tokens": 1, "totalTokens": 1}, {}) if body else (404, {}, {})
        if body.get("model") in self.missing:
            error = {"type": "not_found_error", "message": f"model: {body['model']}"}
            return 404, {"type": "error", "error": error}, {}
        step = "A title, or a summary."
        if EXTRACTING in text:
            self.asked.append(body)
            step = json.dumps({"learnings": self.found})
            # Claude Code holds a reply to a schema by offering this one tool.
            if '"name": "StructuredOutput"' in text and '"tool_result"' not in text:
                shape = body["tools"][0]["input_schema"]["properties"]["learnings"]["items"]
                rules = [_blank(shape) | rule for rule in self.found]
                step = Tool("StructuredOutput", {"learnings": rules})
        elif JUDGING in text:
            self.judged.append(text)
            step = json.dumps({"findings": self.findings})
            if '"name": "StructuredOutput"' in text and '"tool_result"' not in text:
                step = Tool("StructuredOutput", {"findings": self.findings})
        elif body.get("tools") or '"additional_tools"' in text:
            self.seen.append(text)
            step = self.steps.pop(0) if self.steps else "Done."
        events = wire(step, f"id{len(self.requests)}")
        if wire is _messages:
            events[0]["message"]["model"] = body["model"]
        if request.path.endswith(":generateContent"):
            return 200, events[0], {}
        stream = "".join(map(_event, events)).encode()
        return 200, stream, {"Content-Type": "text/event-stream"}


def tools_offered(body):
    """Those in a request, apart from the one that only takes a reply."""
    names = [tool.get("function", tool).get("name") for tool in body.get("tools") or []]
    return [name for name in names if name and name != "StructuredOutput"]


def _blank(shape):
    """An object with every key that a schema requires."""
    empty = {"array": [], "string": "", "number": 0, "boolean": False}
    return {key: empty.get(str(field["type"])) for key, field in shape["properties"].items()}


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def _messages(step, id):
    block, delta, reason = (
        {"type": "text", "text": ""},
        {"type": "text_delta", "text": step},
        "end_turn",
    )
    if isinstance(step, Tool):
        block, reason = {"type": "tool_use", "id": id, "name": step.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": 9, "output_tokens": 9}
    opening = {"id": id, "type": "message", "role": "assistant", "model": "m", "content": []}
    return [
        {"type": "message_start", "message": opening | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step, id):
    item = {"type": "message", "id": id, "role": "assistant"}
    item["content"] = [{"type": "output_text", "text": step}]
    if isinstance(step, Tool):
        item = {"call_id": id, "name": step.name, "namespace": step.namespace}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    usage = {"input_tokens": 9, "output_tokens": 9, "total_tokens": 18}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def _completions(step, id):
    delta, reason = {"role": "assistant", "content": step}, "stop"
    if isinstance(step, Tool):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": id, "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": "m"}
    choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": reason}]
    return [*(chunk | {"choices": [choice]} for choice in choices), "[DONE]"]


def _contents(step, id):
    part = {"text": step}
    if isinstance(step, Tool):
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": 9}}]


_WIRES = {
    "/messages": _messages,
    "/responses": _responses,
    "/completions": _completions,
    "enerateContent": _contents,
}
