import json

import pytest

from gitlearn.adapters.models.json_reply import extract_json

VALUE = {"rules": ['Close each } and "]" in ```json fences', "改行"], "tags": []}
TEXT = json.dumps(VALUE, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "reply",
    [
        TEXT,
        f"\ufeff{TEXT}\n",
        f"```json\n{TEXT}\n```",
        f"```JSON\n{TEXT}\n```".replace("\n", "\r\n"),
        f"Sorry :-[ here it is:\n```\n{TEXT}\n```\nAnything else?",
        f"```json\n{TEXT}",
        f'See [1], [the "guide"](x), {{name}} and {{}}. Answer: {TEXT} Done [ ].',
        f"```sh\necho '{json.dumps([VALUE, VALUE])}'\n```\n```json\n{TEXT}\n```",
        f"<think>Perhaps {json.dumps([VALUE, VALUE])}</think>{TEXT}",
    ],
)
def test_the_value_is_found_however_it_is_wrapped(reply):
    assert extract_json(reply) == VALUE


@pytest.mark.parametrize("reply", ["[]", "Nothing to learn [1]: []", "```json\n[ ]\n```"])
def test_an_empty_list_is_an_answer(reply):
    assert extract_json(reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        '{"tags": [], "rules": ["cut sh',
        '{"rules": oops, "tags": []}',
        "{'tags': []}",
        "<think>Perhaps []",
        '{"confidence": NaN}',
        '["\\ud800"]',
        pytest.param("[" * 200_000, id="deep"),
        pytest.param('{"' * 200_000, id="quotes"),
    ],
)
def test_no_part_of_a_broken_reply_passes_for_the_answer(reply):
    with pytest.raises(ValueError, match="no valid JSON"):
        extract_json(reply)
