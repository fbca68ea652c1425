import json
import shlex
import time

import pytest
from helpers import CONFIG, RULES, entry, rule_file
from sessions import CORRECTED, agent, event, given, pending, person, session, shell

from gitlearn.core.tokens import estimate
from gitlearn.workflows.agent import background, worker

MANY = {
    ".gitlearn/learnings/all.md": "\n".join(
        entry(f"aaaa{number:04}", rule, src="manual") for number, rule in enumerate(RULES)
    )
}
CORE = rule_file("cccc0000", "Never force-push.", tier="core")


@pytest.fixture(autouse=True)
def workers(monkeypatch):
    """The workers that hooks in this process asked for. `drain` does their work instead."""
    asked = []
    monkeypatch.setattr(background, "start_worker", lambda *place: asked.append(place))
    monkeypatch.setattr(worker, "LAG_SECONDS", 0)
    return asked


def hook(repo, name, host="claude", **fields):
    return repo.cli("hook", "--host", host, input=event(repo, name, **fields))


def ask(repo, prompt, **fields):
    return given(hook(repo, "UserPromptSubmit", prompt=prompt, **fields))


def stop(repo, *turns, id="s1", name="Stop"):
    path = repo.path.parent / f"{id}.jsonl"
    path.write_text(session(*turns, id=id))
    return hook(repo, name, id=id, transcript_path=str(path))


def drain(repo):
    repo.cli("hook", "--drain")
    return repo.json("status")


def test_session_start_gives_the_core_the_rules_that_fit_and_the_pending_count(repo):
    repo.commit(MANY | CORE)
    repo.propose("Name branches after their ticket.")

    reply = hook(repo, "SessionStart", source="startup")

    assert reply.json["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "Never force-push." in given(reply) and given(reply).count("- [aaaa") == len(RULES)
    assert "1 proposed change" in reply.json["systemMessage"]
    assert "ticket" not in reply.out


def test_a_rule_is_given_once_a_session_and_again_after_compaction(repo):
    repo.commit(MANY)
    prompt = "Write the Kafka consumers"
    assert "idempotent" in ask(repo, prompt)

    assert "idempotent" not in ask(repo, prompt)
    assert "idempotent" in ask(repo, prompt, id="s2")
    resumed = given(hook(repo, "SessionStart", source="resume")) + ask(repo, prompt)
    compacted = given(hook(repo, "SessionStart", source="compact")) + ask(repo, prompt)
    assert "idempotent" not in resumed and "idempotent" in compacted


@pytest.mark.parametrize("words", ["internationalisation ", "設定"])
def test_the_context_fits_each_hosts_limit(repo, words):
    repo.write({CONFIG: "budget: 20000\nmax_applied: 100\n"})
    rules = [entry(f"aaaa{number:04}", f"{number} {words * 40}", "Long") for number in range(60)]
    repo.commit({".gitlearn/learnings/all.md": "\n".join(rules)})

    claude, codex = (given(hook(repo, "SessionStart", host)) for host in ("claude", "codex"))

    assert 0 < len(claude) <= 10_000
    assert 0 < estimate(codex) <= 2500


@pytest.mark.parametrize("name", ["Stop", "SessionEnd"])
def test_an_ending_prints_nothing_and_leaves_capture_to_a_worker(repo, workers, name):
    reply = stop(repo, *CORRECTED, name=name)

    assert (reply.out, len(workers), repo.proposals()) == ("", 1, [])
    assert drain(repo)["queued_transcripts"] == 0
    assert [(each["source"], each["run"]) for each in pending(repo)] == [("approval", "s1")]


def test_two_sessions_that_teach_the_same_give_one_proposal(repo):
    stop(repo, *CORRECTED)
    stop(repo, *CORRECTED, id="s2")

    assert drain(repo)["pending"] == 1


def test_a_session_with_no_transcript_is_no_failure(repo):
    hook(repo, "Stop", transcript_path=None)
    hook(repo, "SessionEnd", transcript_path="never-written.jsonl")

    assert drain(repo)["failures"] == []


@pytest.mark.parametrize("stdin", ["", "[1]", "{", b"\xff", '{"hook_event_name": 3, "cwd": []}'])
@pytest.mark.parametrize("flags", [[], ["--newer-flag"], ["--host"]])
def test_bad_input_never_blocks_a_prompt(repo, stdin, flags):
    result = repo.cli("hook", *flags, input=stdin, code=None)

    assert (result.code, result.out) == (0, "")


def test_outside_a_repository_it_is_silent(repo, tmp_path):
    assert ask(repo, "Hello", cwd=str(tmp_path)) == ""


def test_a_failure_is_in_status_until_the_hook_next_works(repo):
    repo.git("config", "gitlearn.trust", "release")
    assert "- [" not in ask(repo, "Hello")
    repo.git("config", "--unset", "gitlearn.trust")

    assert "release" in repo.cli("status").out
    ask(repo, "Hello")
    assert repo.json("status")["failures"] == []


def test_a_bad_job_holds_up_no_other_and_is_given_up_visibly(repo):
    hook(repo, "Stop", id="s0", transcript_path="a\0b")
    stop(repo, *CORRECTED)

    first, _, third = (drain(repo) for _ in range(3))

    assert (first["pending"], first["queued_transcripts"]) == (1, 1)
    assert (third["queued_transcripts"], len(third["failures"])) == (0, 1)


def test_a_correction_survives_a_model_that_fails(repo):
    repo.git("config", "gitlearn.modelCommand", "false")
    stop(repo, *CORRECTED)

    status = drain(repo)

    assert status["pending"] == 1
    assert "exited with status 1" in status["failures"][0]["message"]


def test_no_model_is_asked_about_a_run_in_which_nobody_spoke(repo):
    repo.git("config", "gitlearn.modelCommand", "false")
    stop(repo, agent("Done."))

    assert drain(repo)["failures"] == []


def test_a_model_command_that_is_an_agent_does_not_recurse(repo):
    own_stop = event(repo, "Stop", id="inner", transcript_path="inner.jsonl")
    script = f"echo {shlex.quote(own_stop)} | gitlearn hook; echo '[]'"
    repo.git("config", "gitlearn.modelCommand", shlex.join(["sh", "-c", script]))
    stop(repo, *CORRECTED)

    status = drain(repo)

    assert (status["pending"], status["queued_transcripts"], status["failures"]) == (0, 0, [])


def test_a_killed_worker_loses_nothing(repo, workers):
    stop(repo, *CORRECTED)
    kills_its_parent = {"GITLEARN_MODEL_COMMAND": "sh -c 'kill -9 $PPID'"}
    repo.process("gitlearn", "hook", "--drain", env=kills_its_parent, code=-9)
    workers.clear()

    hook(repo, "SessionStart", id="s2", source="startup")

    assert len(workers) == 1
    assert drain(repo)["pending"] == 1


def installed(repo, name, **fields):
    """Run the command line that `init` wrote, as the host would."""
    [group] = json.loads(repo.read(".claude/settings.json"))["hooks"][name]
    return repo.process("sh", "-c", group["hooks"][0]["command"], input=event(repo, name, **fields))


def wait_for_capture(repo):
    for _ in range(600):
        if not repo.json("status")["queued_transcripts"]:
            return
        time.sleep(0.2)
    pytest.fail("The transcript is still queued.")


def test_one_correction_reaches_a_teammates_agent(team, tmp_path):
    team.maintainer.write(MANY | {"CLAUDE.md": "# App\n"})
    team.maintainer.cli("init", "--yes")
    team.land({})
    ada, transcript = team.clone("ada"), tmp_path / "session.jsonl"
    correction = person("No. From now on, always resize avatars with libvips.")
    transcript.write_text(session(person("Add avatars."), shell("convert a.png", ""), correction))

    installed(ada, "Stop", transcript_path=str(transcript), stop_hook_active=False)
    wait_for_capture(ada)
    [learning] = pending(ada)
    team.squash(ada.json("pr", learning["id"])["branch"])

    bob = team.clone("bob")
    start = installed(bob, "SessionStart", id="b1", source="startup")
    assert f"[{learning['id']}]" in given(start) and "libvips" in given(start)
    shown = bob.json("show", learning["id"])
    assert (shown["author"], shown["source"], shown["run"]) == ("Ada", "approval", "s1")


def test_a_prompt_that_gets_no_rule_counts_against_coverage(repo):
    repo.commit(MANY)
    hook(repo, "SessionStart", source="startup")
    for prompt in ("make the kafka consumers idempotent", "speed up the rust parser"):
        ask(repo, prompt)

    measures = {measure["name"]: measure["value"] for measure in repo.json("stats")["measures"]}

    assert measures["pattern coverage"] == 0.5
