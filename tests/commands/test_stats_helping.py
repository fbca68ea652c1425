"""`stats` says whether the rules help, and what to fix next."""

import shlex
from datetime import timedelta

from helpers import fake_token, rule_file
from sessions import Agent

from gitlearn.core import events
from gitlearn.core.text import now, timestamp
from gitlearn.stores.ledger import spool

DOCKER, PIP = "aaaa0001", "bbbb0002"
RULES = {
    **rule_file(DOCKER, "Deploy through CI.", command="docker", enforce="block"),
    **rule_file(PIP, "Use uv.", command="pip install", enforce="block"),
}


def record(repo, *happened, days_ago=0):
    at = timestamp(now() - timedelta(days=days_ago))
    spool.write(str(repo.path / ".git/gitlearn"), [event._replace(at=at) for event in happened])


def test_a_rule_that_one_session_fought_is_a_problem_and_its_fix_works(repo):
    repo.commit(RULES)
    for session in ("s1", "s2", "s3"):
        Agent(repo, id=session).run("pip install left-pad")
    for _ in range(5):
        Agent(repo, id="s4").run("docker ps")

    stats = repo.json("stats")
    [problem] = stats["fix_next"]
    assert (problem["kind"], problem["id"]) == ("blocks-wrongly", DOCKER)
    assert problem["calls"] == {"docker ps": 5}
    [working] = stats["working"]
    assert (working["id"], working["sessions"], working["complied"]) == (PIP, 3, 3)
    assert "4 mistakes stopped, 3 then fixed." in repo.cli("stats").out
    repo.cli("stats", "--html", "stats.html")
    assert "retried in 1 session" in repo.read("stats.html")

    later = {"GIT_AUTHOR_DATE": timestamp(now() + timedelta(minutes=1))}
    repo.process(*shlex.split(problem["fix"]), "--accept", env=later)
    assert not Agent(repo, id="s5").run("docker ps").refusal
    assert Agent(repo, id="s5").run("docker push app").refusal
    assert repo.json("stats")["fix_next"] == []


def test_show_lists_the_stopped_calls_and_the_ledger_does_not(repo):
    repo.commit(RULES)
    Agent(repo).run(f"TOKEN={fake_token()} pip install left-pad")
    shown = repo.cli("show", PIP).out
    assert "pip install left-pad" in shown and fake_token() not in shown
    for file in (repo.path / ".git/gitlearn/spool").iterdir():
        assert "left-pad" not in file.read_text()


def test_paused_ignored_disputed_and_outdated_rules_each_get_a_command(repo):
    ignored, disputed = "cccc0003", "dddd0004"
    repo.commit(
        RULES | rule_file(ignored, "Never run `git stash`.") | rule_file(disputed, "Be DRY.")
    )
    repo.commit({"AGENTS.md": "- Never run `npm install`.\n- Keep migrations reversible.\n"})
    gone = repo.learn("Never run `npm install`.", "--command", "npm install", "--enforce", "block")
    repo.commit({"AGENTS.md": "- Keep migrations reversible.\n"})
    repo.cli("pause", PIP)
    record(repo, events.corrected(ignored, run="s1", once="s1"))
    for run in ("s1", "s2"):
        for type in ("found", "disputed"):
            record(repo, events.judged(type, disputed, "Be DRY.", ("a.py", "x"), run=run))

    record(repo, events.judged("found", "AGENTS.md:1", "Keep.", ("a.py", "x"), run="s1"))
    record(repo, events.judged("fixed", "AGENTS.md:1", "Keep.", ("a.py", "x"), run="s1"))

    assert "The judge made 3 findings: 1 fixed, 2 disputed." in repo.cli("stats").out
    assert [row["id"] for row in repo.json("stats")["working"]] == ["AGENTS.md:1"]
    assert [(row["kind"], row["id"], row["fix"]) for row in repo.json("stats")["fix_next"]] == [
        ("blocks-wrongly", PIP, f"gitlearn edit {PIP} --enforce once"),
        ("disputed", disputed, f"gitlearn edit {disputed}"),
        ("out-of-date", gone, "gitlearn import"),
        ("ignored", ignored, f"gitlearn edit {ignored} --command 'git stash' --enforce once"),
    ]


def test_the_advised_block_is_no_wider_than_the_rule(repo):
    repo.commit(rule_file("scoped", "Never call `print()` in `src/`."))
    repo.commit(rule_file("limited", "Never run `git push` on main."))
    for id in ("scoped", "limited"):
        record(repo, events.corrected(id, run="s1", once="s1"))
    assert {row["id"]: row["fix"] for row in repo.json("stats")["fix_next"]} == {
        "scoped": "gitlearn edit scoped --adds 'print(' --path src/ --enforce once",
        "limited": "git config gitlearn.judge true",
    }


def test_the_figures_cover_a_week_and_idle_rules_a_month(repo):
    repo.commit(RULES)
    for run, tokens, age in (("s1", 300, 1), ("s1", 100, 2), ("s2", 200, 6), ("s3", 9000, 8)):
        given = events.applied([PIP], tokens=tokens, task=True, relevant=True, run=run)
        record(repo, given, days_ago=age)
    record(repo, events.stopped(DOCKER, run="s0"), days_ago=31)
    stats = repo.json("stats")
    assert (stats["summary"]["sessions"], stats["summary"]["tokens_per_session"]) == (2, 300)
    assert (stats["summary"]["stopped"], stats["idle"]) == (0, [DOCKER])


def test_it_says_whose_clones_are_missing(team):
    team.land(RULES)
    ada, bob = team.clone("ada"), team.clone("bob")
    bob.commit({"a.py": ""})
    bob.git("push", "--quiet")
    Agent(bob).run("pip install left-pad")
    ada.cli("sync")
    assert "0 sessions, 1 of 2 people (Bob has not run `gitlearn sync`)" in ada.cli("stats").out
    bob.cli("sync")
    ada.cli("sync")
    assert "1 session of Ada and Bob." in ada.cli("stats").out


def test_a_skipped_step_is_fixed_only_once_it_has_passed(repo):
    step = rule_file("cccc0003", "Lint first.", needs="make lint", enforce="once")
    repo.commit(step | {"Makefile": "lint:\n\ttrue\n"})
    for session in ("interrupted", "complies"):
        agent = Agent(repo, id=session)
        agent.prompt("Add a script")
        agent.wrote(f"{session}.py", "x = 1\n")
        assert agent.stop().refusal
    agent.did("make lint")
    assert not agent.stop(again=True).refusal
    assert "2 mistakes stopped, 1 then fixed." in repo.cli("stats").out
