import os
import shlex
import sys
from dataclasses import replace

import pytest
from fake_model import FakeModel

from gitlearn.adapters.models import llm
from gitlearn.adapters.models.llm import Model
from gitlearn.core.errors import GitlearnError, MissingExtraError

KEY = "made-up-" + "credential"
NAMES = ["openai/gpt-4o-mini", "anthropic:claude-sonnet-5"]


@pytest.fixture(autouse=True)
def keys_and_silence(monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def server():
    with FakeModel() as fake:
        yield fake


@pytest.fixture(params=NAMES)
def model(request, server):
    return Model(request.param, api_base=server.url)


def a_list(value):
    if not isinstance(value, list):
        raise ValueError("expected a list")
    return value


def failure(model):
    with pytest.raises(GitlearnError) as caught:
        model.ask("Be brief.", "What was learned?", a_list)
    assert caught.value.code == "model"
    assert KEY not in caught.value.message
    assert "\n" not in caught.value.message
    return caught.value.message


def python(code, **options):
    return Model(None, shlex.join([sys.executable, "-X", "utf8", "-c", code]), **options)


@pytest.mark.parametrize(
    ("model", "label"),
    [
        (Model("anthropic:claude-sonnet-5"), "anthropic/claude-sonnet-5"),
        (Model("ollama/llama3:8b"), "ollama/llama3:8b"),
        (Model("ollama:llama3:8b"), "ollama/llama3:8b"),
        (Model("openai/gpt-4o", f"'/opt/my tools/agent' --key {KEY}"), "agent"),
    ],
)
def test_labels(model, label):
    assert model.label == label


def test_a_good_reply_takes_one_bounded_request(server, model):
    server.say('Here:\n```json\n["Use uv"]\n```')
    assert model.ask("Be brief.", "何を学んだ?", a_list) == ["Use uv"]
    [request] = server.requests
    assert llm.REPLY_TOKENS in request.json.values()
    assert server.prompts[0].strip() == "Be brief.\n何を学んだ?"


@pytest.mark.parametrize(
    ("first", "complaint"),
    [("Hm.", "no valid JSON"), ("", "no valid JSON"), ({}, "expected a list")],
)
def test_the_retry_says_what_was_wrong(server, model, first, complaint):
    server.say(first, ["Use uv"])
    assert model.ask("Be brief.", "Well?", a_list) == ["Use uv"]
    assert complaint in server.prompts[1]


def test_there_is_only_one_retry(server, model):
    server.say({}, {}, [])
    assert "unusable reply (expected a list)" in failure(model)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "said"),
    [(401, "API key"), (404, "model's name"), (500, "try again later")],
)
def test_a_refusal_is_explained_and_not_retried(server, model, status, said):
    server.fail(status, f"No luck\nwith {KEY}")
    assert said in failure(model)
    assert len(server.requests) == 1


def test_a_prompt_that_is_too_long(server, model):
    server.fail(400, "prompt is too long: this model's maximum context length is 8192 tokens")
    assert "larger context window" in failure(model)


def test_a_missing_key(monkeypatch, model):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    assert "_API_KEY" in failure(model)


@pytest.mark.parametrize("name", NAMES)
def test_a_silent_or_absent_server(name):
    with FakeModel() as server:
        server.hang()
        assert "within 0.3 seconds" in failure(Model(name, api_base=server.url, timeout=0.3))
    assert "Could not connect" in failure(Model(name, api_base=server.url))


def test_an_unknown_provider_or_no_model(server):
    assert "no known provider" in failure(Model("nonesuch/large", api_base=server.url))
    assert "--model" in failure(Model(None))


def test_only_litellm_needs_the_extra(monkeypatch, server):
    monkeypatch.setitem(sys.modules, "litellm", None)
    with pytest.raises(MissingExtraError, match="'llm' extra"):
        Model(NAMES[0], api_base=server.url).ask("", "", a_list)
    assert python("print([])").ask("", "", a_list) == []


def test_a_command_gets_the_prompt_in_an_empty_folder():
    model = python(
        "import json, os, sys\n"
        "nested = os.environ['GITLEARN_NESTED']\n"
        "print(json.dumps([sys.stdin.read(), os.listdir(), nested, '$HOME']))"
    )
    assert model.ask("Be brief.", "何?", a_list) == ["Be brief.\n\n何?", [], "1", "$HOME"]


def test_a_command_is_shown_its_malformed_reply():
    model = python(
        "import json, sys\n"
        "prompt = sys.stdin.read()\n"
        "print(json.dumps([prompt]) if 'expected a list' in prompt else {})"
    )
    assert "Well?\n\nYour reply was:\n{}" in model.ask("Be brief.", "Well?", a_list)[0]


def test_a_relative_command_that_ignores_a_long_prompt(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agent").write_text("#!/bin/sh\necho []\n")
    (tmp_path / "agent").chmod(0o755)
    assert Model(None, "./agent").ask("", "x" * 1_000_000, a_list) == []


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (Model(None, "no-such-agent -p"), "no-such-agent could not start"),
        (Model(None, "agent 'oops"), "unclosed quote"),
        (Model(None, " "), "blank"),
        (python(f"raise SystemExit('Starting\\nBad key {KEY}')"), "status 1 (Bad key ***)"),
        (python("print('Not logged in'); raise SystemExit(3)"), "status 3 (Not logged in)"),
    ],
)
def test_a_broken_command(model, said):
    assert said in failure(model)


def test_a_slow_command_is_killed_with_its_children(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    script = f"(sleep 20; echo survived) > {shlex.quote(str(pipe))} & wait"
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert "within 0.5 seconds" in failure(
            Model(None, shlex.join(["sh", "-c", script]), None, 0.5)
        )
        os.set_blocking(reader.fileno(), True)
        assert reader.read() == ""


@pytest.mark.parametrize("status", [429, 529])
def test_a_busy_provider_is_tried_three_times(server, model, status, monkeypatch):
    monkeypatch.setattr(llm, "PAUSES", (0, 0))
    for _ in range(5):
        server.fail(status, "Overloaded")
    server.say(["Use uv"])
    assert "try again later" in failure(model)
    assert model.ask("", "?", a_list) == ["Use uv"]


def test_parameters_that_an_unlisted_model_refuses_are_dropped_or_renamed(server, model):
    server.fail(400, "Unsupported value: 'temperature'")
    server.fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server.say(["Use uv"])
    assert replace(model, name="openai/our-alias").ask("", "?", a_list) == ["Use uv"]
    assert server.requests[-1].json.keys() == {"model", "messages", "max_completion_tokens"}


def test_a_reply_that_is_cut_off_is_never_used(server, model):
    server.cut_off('[["Use uv"], ["Never')
    server.cut_off('[["Use uv"], ["Never')
    assert "cut off" in failure(model)
    assert llm.MAX_REPLY_TOKENS in server.requests[-1].json.values()
