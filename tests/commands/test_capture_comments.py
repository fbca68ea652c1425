import pytest
from fake_github import FakeGitHub
from fake_model import FakeModel
from sessions import bodies, reasons

RULE = "We always store timestamps in UTC."
ONE_OFF = "Fix the typo in paragraph two."
SWITCHED_OFF = {"writer.agentuse": "---\nlearning: false\n---\nWrite well.\n"}


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "made-up")
    with FakeGitHub() as fake:
        fake.permissions = {"grace": "write"}
        fake.add_pull("feature")
        yield fake


def clone(team, github, name="ada"):
    """A clone whose remote is named like a forge's, and is really the team's folder."""
    repo, url = team.clone(name), "https://github.example/acme/app.git"
    repo.git("config", f"url.{team.remote.path}.insteadOf", url)
    repo.git("remote", "set-url", "origin", url)
    repo.git("config", "gitlearn.forge", "github")
    repo.git("config", "gitlearn.githubApi", github.url)
    return repo


def test_a_durable_comment_is_kept_without_its_one_off_part(repo):
    [learning] = repo.json("capture", "--comment", f"{ONE_OFF} {RULE}")["proposed"]

    assert (learning["body"], learning["source"], learning["confidence"]) == (
        RULE,
        "approval",
        0.95,
    )


def test_a_one_off_is_skipped_with_its_reason(repo):
    assert reasons(repo.json("capture", "--comment", "-", input=ONE_OFF)) == ["one-off"]
    assert repo.proposals() == []


def test_remember_is_manual_whatever_the_agents_settings(repo):
    repo.commit(SWITCHED_OFF)
    command = ["capture", "--agent", "writer.agentuse", "--comment", RULE, "--json"]

    plain = repo.cli(*command)
    remembered = repo.cli(*command, "--remember", "Use UTC.")

    assert reasons(plain.json) == ["capture-off"]
    [learning] = remembered.json["proposed"]
    assert (learning["body"], learning["source"], learning["confidence"]) == (
        "Use UTC.",
        "manual",
        1,
    )
    assert "`apply` is off" in remembered.err


@pytest.mark.parametrize("flag", ["--comment", "--remember"])
def test_an_empty_comment_or_rule_is_wrong_usage(repo, flag):
    assert "empty" in repo.cli("capture", flag, " ", code=2).err


def test_only_the_rules_of_people_who_can_write_are_proposed(team, github):
    comment = github.add_comment(1, RULE, "grace")
    github.add_comment(1, ONE_OFF, "grace")
    github.add_comment(1, "We never review pull requests.", "visitor")
    github.add_comment(1, "We always merge updates.", "updater[bot]")
    github.add_comment(1, "/remember Quote shell variables.", "grace", kind="conversation")

    result = clone(team, github).json("capture", "--pr", 1)

    found = {learning["body"]: learning for learning in result["proposed"]}
    assert {body: each["source"] for body, each in found.items()} == {
        RULE: "approval",
        "Quote shell variables.": "manual",
    }
    assert (found[RULE]["author"], found[RULE]["ref"]) == ("grace", comment["html_url"])
    assert sorted(reasons(result)) == ["one-off", "untrusted", "untrusted"]


def test_reruns_and_fresh_clones_add_nothing(team, github):
    github.add_comment(1, RULE, "grace")
    github.add_comment(1, "We never deploy on Fridays.", "grace")
    ada = clone(team, github)
    _, refused = ada.json("capture", "--pr", 1)["proposed"]
    rerun = ada.json("capture", "--pr", 1)
    ada.cli("reject", refused["id"])
    ada.cli("pr")
    ada.cli("sync")

    fresh = clone(team, github, "bob").json("capture", "--pr", 1)

    assert rerun["proposed"] == fresh["proposed"] == []


def test_pr_since_reads_only_later_comments(team, github):
    github.add_comment(1, "We never deploy on Fridays.", "grace", updated_at="2026-01-02T00:00:00Z")
    github.add_comment(1, RULE, "grace", updated_at="2026-03-02T00:00:00Z")

    assert bodies(clone(team, github).json("capture", "--pr-since", "2026-03-01")) == [RULE]


def test_a_model_sees_the_hunk_and_each_comment_once(team, github, monkeypatch):
    github.add_comment(1, ONE_OFF, "grace", diff_hunk="+teh answer")
    repo = clone(team, github)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    with FakeModel() as server:
        repo.git("config", "gitlearn.apiBase", server.url)
        server.say({"rule": None})

        repo.cli("capture", "--pr", 1, "--model", "openai/gpt-4o-mini")
        repo.cli("capture", "--pr", 1, "--model", "openai/gpt-4o-mini")

    [prompt] = server.prompts
    assert "+teh answer" in prompt


def test_a_wrong_date_number_or_forge_is_explained(team, github):
    repo = clone(team, github)

    assert "--pr-since" in repo.cli("capture", "--pr-since", "last week", code=2).err
    assert "404" in repo.cli("capture", "--pr", 99, code=1).err
    assert "gitlearn.forge" in team.clone("bob").cli("capture", "--pr", 1, code=1).err
