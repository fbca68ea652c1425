"""Extracting rules with a model: when it is asked, and what becomes of its answer."""

import os
from pathlib import Path

import pytest
from helpers import CONFIG, RULES, Repo, rule_file
from sessions import CORRECTED, agent, pending, person, session, shell
from stand_in_host import StandIn, happen

SEEDS = "why are you editing the seeds?"
CLAIM = {"body": "Leave the seeds alone.", "evidence": SEEDS, "confidence": 0.3}


@pytest.fixture
def claude(repo, tmp_path, monkeypatch):
    repo.commit({CONFIG: "host_model: true\n", "db/seeds.py": ""})
    return StandIn("claude", tmp_path, monkeypatch)


def talk(turns):
    return [
        t for n in range(turns) for t in (person(f"Turn {n}. " + "word " * 40), agent("x " * 900))
    ]


def test_ten_turns_take_one_small_call_at_the_end_and_failures_do_not_crowd_them(repo, claude):
    repo.commit({"AGENTS.md": "".join(f"- {rule}\n" for rule in RULES) * 60})
    failures = [shell(f"make t{n}", "error: " + "x" * 3000, failed=True) for n in range(80)]
    happen(repo, "Stop", *failures, *talk(10))
    assert claude.prompts == []
    happen(repo, "SessionEnd", *failures, *talk(10))
    [prompt] = claude.prompts
    assert len(prompt) < 20_000 and all(f"Turn {n}." in prompt for n in range(10))
    assert "make t79" in prompt and RULES[0] in prompt


def test_a_long_session_is_read_as_it_goes_and_each_turn_once(repo, claude):
    for turns, event in ((13, "Stop"), (14, "Stop"), (15, "PreCompact"), (60, "SessionEnd")):
        happen(repo, event, *talk(turns))
    assert {"".join(claude.prompts).count(f"Turn {n}.") for n in range(60)} == {1}
    assert len(claude.prompts) <= 6


def test_a_session_killed_before_its_first_stop_is_picked_up_by_the_next(repo, claude):
    claude.say({"learnings": [CLAIM]})
    happen(repo, "UserPromptSubmit", person(SEEDS))
    assert claude.prompts == []
    happen(repo, "SessionStart", id="s2")
    assert [rule["body"] for rule in pending(repo)] == [CLAIM["body"]]


def test_a_persons_rules_are_never_capped_and_keep_only_sound_triggers(repo, claude):
    triggers = {
        "paths": ["db/", "nowhere/"],
        "commands": ["a | b", "make seed"],
        "enforce": "block",
    }
    claims = [CLAIM | triggers | {"body": rule} for rule in RULES[:5]]
    claude.say({"learnings": claims})
    happen(repo, "SessionEnd", person(SEEDS))
    rules = pending(repo)
    assert [rule["source"] for rule in rules] == ["approval"] * 5
    assert [rules[0][key] for key in triggers] == [["db/"], ["make seed"], None]


def test_a_repeat_is_counted_and_a_contradiction_is_shown_beside_its_rule(repo, claude):
    repo.commit(rule_file("fixed", "Fixtures are generated.") | rule_file("old", RULES[0]))
    opposed = CLAIM | {"body": "Keep local times.", "contradicts": "old"}
    claude.say({"learnings": [CLAIM | {"repeats": "fixed"}, opposed]})
    happen(repo, "SessionEnd", person(SEEDS))
    assert '"id": "fixed"' in claude.prompts[0]
    shown = repo.json("show", "fixed")
    assert (shown["usage"]["corrected"], shown["said_again"]) == (1, [SEEDS])
    [item] = repo.json("review", "--list")
    assert [(other["id"], other["relation"]) for other in item["related"]] == [("old", "conflict")]
    assert repo.json("accept", item["id"], "--replace")["replaced"] == ["old"]


def test_a_correction_said_again_counts_without_a_model_and_leads_to_enforcing(repo):
    id = repo.learn("Never run `pip install` in this project.")
    for run in "ab":
        turns = (
            person("Add x."),
            agent("Ok"),
            person("No, never run `pip install` in this project!"),
        )
        repo.cli("capture", "--transcript", "-", input=session(*turns, id=run))
    assert repo.json("show", id)["usage"]["corrected"] == 2
    [item] = repo.json("maintain")["proposed"]
    assert (item["learning"]["enforce"], item["learning"]["commands"]) == ("once", ["pip install"])


def test_past_the_daily_limit_the_wording_rules_serve_and_the_model_reads_it_later(repo, claude):
    repo.write({CONFIG: "host_model: true\nmodel_calls_per_day: 1\n"})
    happen(repo, "SessionEnd", *talk(1), id="first")
    happen(repo, "SessionEnd", *CORRECTED)
    status = repo.json("status")
    assert (len(claude.prompts), status["pending"], status["queued_transcripts"]) == (1, 1, 1)
    assert "model_calls_per_day" in status["failures"][0]["message"]
    repo.write({CONFIG: "host_model: true\n"})
    repo.cli("hook", "--drain")
    assert (len(claude.prompts), repo.json("status")["failures"]) == (2, [])


def test_a_transcript_goes_only_to_its_own_host_and_a_person_can_opt_out(repo, claude):
    plain = "User: Add x.\nAgent: Done.\nUser: From now on, always use uv.\n"
    assert "not from one of your hosts" in repo.cli("capture", "--transcript", "-", input=plain).err
    assert "without a model" in repo.cli("status").out and len(pending(repo)) == 1
    repo.git("config", "gitlearn.model", "none")
    happen(repo, "SessionEnd", *talk(1))
    assert claude.prompts == []
    repo.cli("capture", "--transcript", "-", "--model", "host/claude", input=plain)
    assert len(claude.prompts) == 1


def test_history_says_its_cost_asks_ranks_and_resumes(repo, claude):
    def keep(id, folder, *turns):
        text = session(*turns, id=id).replace('"sessionId"', f'"cwd": "{folder}", "sessionId"')
        Repo(Path.home()).write({f".claude/projects/p/{id}.jsonl": text})
        os.utime(Path.home() / f".claude/projects/p/{id}.jsonl", (ord(id), ord(id)))

    for id in "abc":
        keep(id, repo.path / "db", person(SEEDS))
    keep("z", f"{repo.path}-other", person("Another repository's words."))
    assert "3 calls to host/claude" in repo.cli("capture", "--history", code=2).err
    claude.say([CLAIM | {"body": RULES[0]}, CLAIM], [CLAIM], [CLAIM])
    result = repo.cli("capture", "--history", "--yes")
    assert "Read 3 of 3 sessions." in result.err
    assert result.out.splitlines()[0].endswith("Leave the seeds alone (in 3 sessions)")
    assert "Found 0 unread" in repo.cli("capture", "--history").err and len(claude.prompts) == 3


def test_an_error_with_the_same_fix_in_three_sessions_is_a_rule(repo):
    for n in range(4):
        turns = [
            shell(
                f"npm test -- a{n}.ts", f"Error: no client in /tmp/x{n}/gen (line {n})", failed=True
            ),
            shell("ls gen", ""),
            shell("npx prisma generate", "Generated"),
            shell(f"npm test -- b{n}.ts", "ok"),
        ]
        result = repo.json("capture", "--transcript", "-", input=session(*turns, id=f"s{n}"))
        assert len(result["proposed"]) == (n == 2)
    [rule] = pending(repo)
    assert "run `npx prisma generate` and then" in rule["body"] and rule["commands"] == ["npm test"]


def test_maintain_asks_once_for_triggers_and_for_clashes(repo, claude):
    repo.cli("install", "claude")
    repo.commit(
        rule_file("seeds", "Fixtures are generated.")
        | rule_file("older", "Ship on any weekday.", date="2020-01-01")
        | rule_file("newer", "Fridays are frozen.", date="2026-01-01")
    )
    clash = {"ids": ["newer", "older"], "relation": "conflict", "why": "Friday"}
    claude.say({"pairs": [clash]}, {"rules": [{"id": "seeds", "paths": ["db/"]}]})
    items = {item["id"]: item for item in repo.json("maintain")["proposed"]}
    assert (items["older"]["action"], items["seeds"]["learning"]["paths"]) == ("remove", ["db/"])
    repo.cli("accept", "--all")
    assert (repo.json("maintain")["proposed"], len(claude.prompts)) == ([], 2)


def test_maintain_parts_a_group_that_the_model_finds_to_hold_two_rules(repo, claude):
    repo.cli("install", "claude")
    texts = [f"Mask the password of the database user at login{end}" for end in ("", " as well")]
    for text in [texts[0]] * 3 + [texts[1]]:
        repo.cli("decide", text)
    claude.say(
        {"rule": "Mask it.", "strays": [2]}, {"rule": "Mask the database password at login."}
    )
    [item] = repo.json("maintain")["proposed"]
    assert len(item["learning"]["derived_from"]) == 3
    assert (repo.json("maintain")["proposed"], len(claude.prompts)) == ([], 2)


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("you keep using pip install", "Do not use pip install."),
        ("you never run the linter before committing", "Always run the linter before committing."),
        ("use uv", "Add dependencies with uv."),
    ],
)
def test_a_complaint_or_two_words_can_be_the_evidence(repo, claude, words, rule):
    claude.say({"learnings": [{"body": rule, "evidence": words}]})
    turns = session(person("Add x."), agent("Done"), person(f"no, {words}. now add pandas"))
    [proposed] = repo.json("capture", "--transcript", "-", input=turns)["proposed"]
    assert proposed["body"] == rule


@pytest.mark.parametrize(
    ("steps", "fix"),
    [
        (["./gen.sh client", "sleep 5"], "./gen.sh client"),
        (["docker compose up -d db", "docker compose ps"], "docker compose up -d db"),
        (["pip install -e ."], "pip install -e ."),
        (["make seed N={}"], "make seed"),
    ],
)
def test_a_fix_is_the_step_that_did_the_work_with_the_operands_that_it_always_had(repo, steps, fix):
    for n in range(3):
        failure = shell("make test", "Error: nothing to connect to", failed=True)
        turns = [failure, *(shell(step.format(n), "") for step in steps), shell("make test", "ok")]
        repo.cli("capture", "--transcript", "-", input=session(*turns, id=f"s{n}"))
    [rule] = pending(repo)
    assert f"run `{fix}` and then" in rule["body"]
