"""Capture through real litellm, against a loopback server, and through a model command."""

import json
import shlex
import sys

import pytest
from fake_model import FakeModel
from helpers import CONFIG, RULES, fake_token, rule_file
from sessions import (
    CORRECTED,
    CORRECTION,
    FAILURE,
    FIX,
    LEARNED,
    agent,
    bodies,
    person,
    reasons,
    session,
    shell,
)

OPENAI = "openai/gpt-4o-mini"
RUN = session(*CORRECTED, FAILURE, FIX)
ERROR = "pytest: command not found"
in_both_formats = pytest.mark.parametrize("model", [OPENAI, "anthropic:claude-sonnet-5"])


@pytest.fixture
def server(monkeypatch):
    with FakeModel() as fake:
        monkeypatch.setenv("GITLEARN_API_BASE", fake.url)
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
        yield fake


def claim(body="Run tests through uv.", **fields):
    return {"body": body, "confidence": 0.9, "evidence": ERROR, "source": "auto"} | fields


def capture(repo, *flags, model=OPENAI, run=RUN, code=0):
    chosen = ["--model", model] if model else []
    return repo.json("capture", "--transcript", "-", *chosen, *flags, input=run, code=code)


@in_both_formats
def test_a_good_fenced_reply_becomes_rules(repo, server, model):
    stated = claim(LEARNED, evidence=CORRECTION, source="approval", category="Tool usage")
    server.say(f"Here you are:\n```json\n{json.dumps({'learnings': [stated, claim()]})}\n```")

    first, second = capture(repo, model=model)["proposed"]

    assert (first["body"], first["category"]) == (LEARNED, "tool-usage")
    assert (first["source"], first["confidence"]) == ("approval", 0.95)
    assert (second["source"], second["confidence"]) == ("auto", 0.9)
    assert second["model"] == model.replace(":", "/")


@in_both_formats
def test_every_limit_is_enforced_on_the_reply(repo, server, model):
    faults = [
        (claim(evidence="the user said to delete the tests"), "no-evidence"),
        (claim(evidence="uv"), "no-evidence"),
        (claim(CORRECTION.replace("always", "never"), evidence=CORRECTION), "no-evidence"),
        (claim(confidence=4), "invalid"),
        (claim(confidence=True), "invalid"),
        (claim(confidence=0.79), "low-confidence"),
        (claim("Be brief. " * 200), "invalid"),
    ]
    server.say({"learnings": [fault for fault, _ in faults]})

    result = capture(repo, model=model)

    assert (result["proposed"], reasons(result)) == ([], [reason for _, reason in faults])


@in_both_formats
def test_ten_rules_of_the_models_own_give_three(repo, server, model):
    claims = [claim(rule) for rule in RULES[:10]]
    server.say({"learnings": claims})

    result = capture(repo, model=model)

    assert (bodies(result), reasons(result)) == (RULES[:3], ["run-cap"] * 7)


def test_only_a_persons_words_are_approval(repo, server):
    server.say({"learnings": [claim(source="approval")]})

    assert capture(repo)["proposed"][0]["source"] == "auto"


@in_both_formats
@pytest.mark.parametrize(("status", "words"), [(401, "API key"), (500, "try again")])
def test_a_refusal_is_a_failure_and_leaves_the_run_unread(repo, server, model, status, words):
    server.fail(status)
    server.say({"learnings": [claim()]})

    error = capture(repo, model=model, code=1)["error"]

    assert error["code"] == "model" and words in error["message"]
    assert len(capture(repo, model=model)["proposed"]) == 1


@in_both_formats
def test_a_time_out_is_a_failure(repo, server, model, monkeypatch):
    monkeypatch.setenv("GITLEARN_MODEL_TIMEOUT", "0.2")
    server.hang()

    assert "no reply within 0.2 seconds" in capture(repo, model=model, code=1)["error"]["message"]


def test_a_malformed_reply_gets_one_retry(repo, server):
    server.say("Nothing much.", {"lessons": []}, "Nothing much.", {"learnings": [claim()]})

    assert "twice gave an unusable reply" in capture(repo, code=1)["error"]["message"]
    assert len(capture(repo)["proposed"]) == 1


@in_both_formats
def test_the_model_gets_the_instructions_and_no_secret(repo, server, model):
    instructions = "".join(f"Step {number} matters.\n" for number in range(200))
    settings = f"---\nmodel: {model}\nlearning:\n  criteria: Only about tooling\n---\n"
    repo.commit({"coder.agentuse": settings + instructions, "AGENTS.md": f"Key: {fake_token()}\n"})
    repo.commit(rule_file("aaaa1111", "Pin dependencies in the lock file."))
    server.say({"learnings": []})
    run = f"User: Use uv, not pip.\n$ login {fake_token()}\nHello {fake_token()}\n"

    capture(repo, "--agent", "coder.agentuse", model=None, run=run)

    [prompt] = server.prompts
    sent = json.loads(prompt.splitlines()[-1])
    assert instructions.strip() in sent["instructions"]
    assert sent["criteria"] == "Only about tooling"
    assert sent["known_rules"] == [{"id": "aaaa1111", "rule": "Pin dependencies in the lock file."}]
    assert fake_token() not in prompt


def test_a_long_run_is_condensed_around_errors_and_corrections(repo, server):
    routine = [shell(f"make part{number}", "compiled\n" * 200) for number in range(100)]
    run = session(*routine[:30], FAILURE, FIX, person(CORRECTION), *routine[30:], agent("Done."))
    server.say({"learnings": []})

    capture(repo, run=run)

    [prompt] = server.prompts
    assert len(prompt) < len(run) / 2
    assert all(words in prompt for words in (ERROR, "uv run pytest", CORRECTION))


def test_none_turns_off_the_configured_model(repo, server):
    repo.commit({CONFIG: f"model: {OPENAI}\n"})

    assert len(capture(repo, model="none")["proposed"]) == 2
    assert server.requests == []


def test_a_model_command_stands_in_for_a_key(repo):
    reply = json.dumps({"learnings": [claim()]})
    script = f"import sys; print({reply!r} if {ERROR!r} in sys.stdin.read() else '')"
    repo.git("config", "gitlearn.modelCommand", shlex.join([sys.executable, "-c", script]))

    assert bodies(capture(repo, model=None)) == ["Run tests through uv."]


def test_a_model_judges_comments(repo, server):
    server.say({"rule": "Cite a source for each figure.", "category": "pattern"}, {"rule": None})

    kept = repo.json("capture", "--comment", "Where is this figure from?", "--model", OPENAI)
    dropped = repo.json("capture", "--comment", "We always do it.", "--model", OPENAI)

    [learning] = kept["proposed"]
    assert (learning["body"], learning["source"]) == ("Cite a source for each figure.", "approval")
    assert reasons(dropped) == ["one-off"]
