"""Where a session may be sent, to which model, and what happens when the call fails."""

import json
import threading
import time

import pytest
from helpers import CONFIG
from sessions import agent, pending, person, session
from stand_in_host import StandIn, happen

from gitlearn.stores.local import locks
from gitlearn.stores.local.files import JOBS_LOCK, NEXT_WORKER_LOCK, folder_in
from gitlearn.workflows.agent import background, worker

SEEDS = "why are you editing the seeds?"
FOUND = {"learnings": [{"body": "Leave the seeds alone.", "evidence": SEEDS}]}


@pytest.fixture
def claude(repo, tmp_path, monkeypatch):
    repo.commit({CONFIG: "host_model: true\n"})
    return StandIn("claude", tmp_path, monkeypatch)


@pytest.fixture
def later(monkeypatch):
    """Moves the worker's clock on by two days."""
    clock = type("Clock", (), {"ahead": 0, "sleep": time.sleep})
    clock.time = lambda: time.time() + clock.ahead
    monkeypatch.setattr(worker, "time", clock)
    return lambda: setattr(clock, "ahead", clock.ahead + 2 * 86400)


def by(model):
    return [{"type": "assistant", "message": {"model": model, "content": "Done."}}]


def capture(repo, *turns, flags=()):
    return repo.cli("capture", "--transcript", "-", *flags, input=session(*turns))


def models_asked(host):
    return [next((w for w in words if w.startswith("--model=")), None) for words in host.arguments]


def test_the_config_cannot_name_another_host_but_a_person_can(repo, claude, tmp_path, monkeypatch):
    codex = StandIn("codex", tmp_path, monkeypatch)
    repo.commit({CONFIG: "model: host/codex\n"})
    happen(repo, "SessionEnd", person(SEEDS))
    assert (len(claude.prompts), codex.prompts) == (1, [])
    repo.git("config", "gitlearn.model", "host/codex")
    happen(repo, "SessionEnd", person(SEEDS), id="s2")
    assert (len(claude.prompts), len(codex.prompts)) == (1, 1)


@pytest.mark.parametrize("flags", [(), ("--agent", "coder.agentuse")])
def test_the_repository_cannot_name_a_provider_for_a_hosts_session(repo, claude, flags):
    agent_file = "---\nmodel: openai:gpt-6\nlearning: true\n---\nCode.\n"
    repo.commit({CONFIG: "model: openai/gpt-6\n", "coder.agentuse": agent_file})
    said = capture(repo, person(SEEDS), flags=flags).err
    assert "only you choose where a session goes" in said and claude.prompts == []


def test_no_file_is_named_in_a_way_that_the_host_would_attach(repo, claude):
    words = "leave @~/.env and\n@/etc/hosts to ops@example.com"
    claude.say({"learnings": [{"body": "Ask \\u0040ops first.", "evidence": words}]})
    capture(repo, agent("See @src/a.py"), person(words))
    assert " @" not in claude.prompts[0] and "ops@example.com" in claude.prompts[0]
    assert [rule["body"] for rule in pending(repo)] == ["Ask @ops first."]


def test_a_mid_sized_model_then_the_sessions_own_unless_one_is_set(repo, claude):
    claude.say("Error: model sonnet was not found")
    capture(repo, person("One."), by("claude-opus-5"))
    repo.git("config", "gitlearn.claude.model", "haiku")
    capture(repo, person("Two."), by("claude-opus-5"))
    assert models_asked(claude) == ["--model=sonnet", "--model=claude-opus-5", "--model=haiku"]


def test_a_session_with_a_local_model_goes_only_where_that_is_set_up(repo, claude, monkeypatch):
    assert "was not sent" in capture(repo, person(SEEDS), by("qwen3")).err
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://localhost:11434")
    capture(repo, person(SEEDS), by("qwen3"))
    assert models_asked(claude) == ["--model=qwen3"]


def test_a_provider_that_only_the_project_sets_is_not_replaced_by_the_usual_one(repo, claude):
    repo.write({".claude/settings.local.json": json.dumps({"env": {"CLAUDE_CODE_USE_VERTEX": 1}})})
    assert "CLAUDE_CODE_USE_VERTEX" in capture(repo, person(SEEDS), by("claude-opus-5")).err
    assert claude.prompts == []


def test_a_worker_leaves_a_session_that_had_another_provider(repo, claude, monkeypatch, later):
    with monkeypatch.context() as private:
        private.setenv("ANTHROPIC_BASE_URL", "http://localhost:11434")
        happen(repo, "SessionEnd", person(SEEDS), drain=False)
    repo.cli("hook", "--drain", "--due")
    assert claude.prompts == []
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://localhost:11434")
    later()
    repo.cli("hook", "--drain", "--due")
    assert len(claude.prompts) == 1


def test_a_correction_outlasts_a_failed_call(repo, claude, later):
    claude.say("Rate limit reached", FOUND)
    happen(repo, "SessionEnd", person(SEEDS))
    repo.cli("hook", "--drain", "--due")
    assert len(claude.prompts) == 1 and "will ask again" in repo.cli("status").out
    later()
    happen(repo, "SessionStart", id="s2")
    status = repo.json("status")
    assert (status["pending"], status["queued_transcripts"], status["failures"]) == (1, 0, [])


def test_a_session_that_is_given_up_stays_in_status_after_a_good_call(repo, claude, later):
    claude.say(*["Not logged in"] * (len(worker.RETRY_MINUTES) + 1))
    happen(repo, "SessionEnd", person(SEEDS))
    for _ in worker.RETRY_MINUTES:
        later()
        repo.cli("hook", "--drain", "--due")
    happen(repo, "SessionEnd", person("Thanks."), id="s2")
    status = repo.json("status")
    [failure] = status["failures"]
    assert status["queued_transcripts"] == 0 and "CLAUDE_CODE_OAUTH_TOKEN" in failure["message"]


def test_sessions_that_end_together_share_the_worker_that_waits(repo, monkeypatch):
    folder, started = folder_in(str(repo.path / ".git")), []
    monkeypatch.setattr(worker, "LAG_SECONDS", 0)

    def work():
        with worker._turn_to_work(folder, gives_way=True) as has_turn:
            started.append(has_turn)

    with locks.exclusive(JOBS_LOCK.path(folder)), monkeypatch.context() as patch:
        with locks.exclusive(NEXT_WORKER_LOCK.path(folder)):
            patch.setattr("subprocess.Popen", lambda *a, **k: started.append("process"))
            background.start_worker(str(repo.path), folder)
            work()
        waiter = threading.Thread(target=work)
        waiter.start()
    waiter.join()
    assert started == [False, True] and not locks.is_held(NEXT_WORKER_LOCK.path(folder))


@pytest.mark.parametrize("provider", ["ollama", None])
def test_codex_is_told_the_sessions_provider_or_not_asked(repo, tmp_path, monkeypatch, provider):
    codex = StandIn("codex", tmp_path, monkeypatch)
    repo.git("config", "gitlearn.model", "host")
    records = [
        {"type": "session_meta", "payload": {"id": "c", "model_provider": provider}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": SEEDS}},
    ]
    repo.cli("capture", "--transcript", "-", input="\n".join(map(json.dumps, records)))
    told = ["model_provider=ollama" in words for words in codex.arguments]
    assert told == ([True] if provider else [])
