"""Sending changes to a remote."""

import pytest
from helpers import RULES, Repo, Team, rule_file
from teamwork import (
    BRANCH,
    changed_files,
    file_of,
    propose,
    review_branch,
    server_hook,
    states,
    verdicts,
)


@pytest.fixture
def ada(team):
    return team.clone("ada")


def test_only_the_named_rules_leave_a_feature_branch(team, ada):
    ada.git("switch", "--quiet", "-c", "feature")
    ada.commit({"secret-plan.txt": "unfinished\n"})
    ada.write({"README.md": "edited\n"})
    first, second = propose(ada, 0, 1)
    before = ada.state()

    result = ada.cli("pr", first[:5])

    assert changed_files(team) == [f"A\t{file_of(team.remote, first, BRANCH)}"]
    assert team.remote.git("rev-parse", f"{BRANCH}^") == team.remote.git("rev-parse", "main")
    assert f"open a pull request from {BRANCH} into main" in result.err
    assert ada.state() == before
    assert states(ada) == {first: "sent", second: "pending"}
    [sent] = ada.json("status")["sent"]
    assert (sent["id"], sent["branch"]) == (first, BRANCH)


def test_nothing_is_pushed_by_a_dry_run_or_an_empty_queue(team, ada):
    assert "Nothing was sent" in ada.cli("pr").err
    ids = propose(ada, 0)

    assert ada.json("pr", "--dry-run")["sent"] == ids
    assert team.remote.git("branch", "--format=%(refname:short)") == "main"


def test_one_pull_request_is_updated_and_a_reviewers_commit_is_kept(team, ada, github):
    first, second = propose(ada, 0, 1)
    url = ada.json("pr")["url"]
    theirs = review_branch(team, {first: ("UTC", "Zulu time"), second: None})
    [third] = propose(ada, 2)

    result = ada.json("pr")

    assert (result["url"], result["sent"]) == (url, [third])
    assert team.remote.git("rev-parse", f"{BRANCH}^") == theirs
    [pull] = github.pulls
    assert (pull["title"], pull["base"]["ref"]) == ("Rules: 2 changes", "main")
    assert pull["body"].startswith("| Change | Source | Evidence | Repeats | Related |")
    assert "Zulu time" in pull["body"] and second not in pull["body"]


@pytest.mark.parametrize(
    ("status", "headers", "said"),
    [
        (500, {}, "HTTP 500"),
        (422, {}, "HTTP 422"),
        (403, {"Retry-After": "3600"}, "rate limit"),
    ],
)
def test_a_rerun_finishes_what_the_api_refused(team, ada, github, status, headers, said):
    [id] = propose(ada, 0)
    github.fail(status, headers=headers, on="POST")

    error = ada.cli("pr", code=1).err
    pushed = team.remote.git("rev-parse", BRANCH)
    url = ada.json("pr")["url"]

    assert said in error and "run `gitlearn pr` again" in error
    assert [pull["html_url"] for pull in github.pulls] == [url]
    assert team.remote.git("rev-parse", BRANCH) == pushed
    assert states(ada) == {id: "sent"}


def test_github_without_a_token_is_not_called(team, ada, github, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setattr("gitlearn.adapters.forges.github._token_from_gh", lambda host: "")
    ada.git("config", "remote.origin.url", "git@github.example:acme/app.git")
    ada.git("config", f"url.{team.remote.path}.insteadOf", "git@github.example:acme/app.git")
    propose(ada, 0)

    result = ada.cli("pr")

    assert f"https://github.example/acme/app/compare/main...{BRANCH}" in result.err
    assert github.requests == []


@pytest.mark.parametrize("advertised", ["true", "false"])
def test_gitlab_gets_push_options_if_it_takes_them(team, ada, advertised):
    url = "https://gitlab.example/acme/app/-/merge_requests/7"
    team.remote.git("config", "receive.advertisePushOptions", advertised)
    script = f'env | grep ^GIT_PUSH_OPTION_[0-9] > options && echo "  {url}"'
    server_hook(team, "post-receive", script)
    ada.git("config", "gitlearn.forge", "gitlab")
    propose(ada, "End lines with \\n/merge\nin templates.")

    result = ada.json("pr")

    options = [line.partition("=")[2] for line in sorted(team.remote.read("options").splitlines())]
    assert len(changed_files(team)) == 1
    if advertised == "true":
        assert result["url"] == url
        assert options[:2] == ["merge_request.create", "merge_request.target=main"]
        assert options[3].startswith("merge_request.description=| Change |")
        assert "\\n/merge" not in options[3]
    else:
        assert (result["url"], options) == (None, [])


def test_a_refused_push_leaves_the_change_pending(team, ada):
    server_hook(team, "pre-receive", "echo Branch names need a ticket; exit 1")
    [id] = propose(ada, 0)

    error = ada.cli("pr", code=1).err

    assert "Branch names need a ticket" in error and "Nothing is lost" in error
    assert states(ada) == {id: "pending"}


def test_a_push_that_loses_a_race_is_rebuilt_on_the_winner(team, ada):
    winner = team.maintainer.commit(rule_file("aaaa", RULES[5]))
    race = f"unset GIT_DIR; git -C '{team.maintainer.path}' push -q origin HEAD:refs/heads/{BRANCH}"
    ada.write({".git/hooks/pre-push": f'#!/bin/sh\nrm "$0"\n{race}\n'})
    (ada.path / ".git/hooks/pre-push").chmod(0o755)
    ids = propose(ada, 0)

    assert ada.json("pr")["sent"] == ids
    assert team.remote.git("rev-parse", f"{BRANCH}^") == winner


@pytest.mark.parametrize("command", ["pr", "sync"])
def test_an_unreachable_remote_is_one_sentence(team, ada, command):
    [id] = propose(ada, 0)
    ada.git("remote", "set-url", "origin", team.folder / "unplugged.git")

    [line] = ada.cli(command, code=1).err.splitlines()

    assert line.startswith("error: Could not fetch from origin")
    assert states(ada) == {id: "pending"}


@pytest.mark.parametrize("command", ["pr", "sync"])
def test_a_missing_or_empty_remote_is_named(repo, tmp_path, command):
    propose(repo, 0)
    repo.cli("decide", "Use Postgres.")
    assert "git remote add" in repo.cli(command, code=1).err
    empty = Repo.create(tmp_path / "empty.git", "--bare")
    repo.git("remote", "add", "origin", empty.path)

    assert "push yours first" in repo.cli(command, code=1).err
    assert empty.git("for-each-ref") == ""


@pytest.mark.parametrize(
    "options", [("--origin=upstream",), ("--depth=1",), ("--single-branch", "--branch=other")]
)
def test_any_clone_of_any_default_branch_goes_round(tmp_path, options):
    team = Team(tmp_path, "trunk")
    team.remote.git("branch", "other", "trunk")
    team.land({"app.py": "pass\n"})
    ada = team.clone("ada", *options)
    ada.cli("sync")
    [id] = propose(ada, 0)

    ada.cli("pr")
    team.squash(BRANCH)

    assert verdicts(ada) == {id: "accepted"}
    assert ada.ids() == [id]


def test_a_shallow_clone_describes_only_its_branch(team, ada, github):
    propose(ada, 0)
    ada.cli("pr")
    team.land(rule_file("aaaa", RULES[5]))
    laptop = team.clone("laptop", "--depth=1")
    laptop.git("config", "gitlearn.person", "ada")
    propose(laptop, 1)

    laptop.cli("pr")

    assert github.pulls[0]["title"] == "Rules: 2 changes"


def test_a_branch_left_by_a_squash_starts_again_without_force(team, ada):
    kept, dropped = propose(ada, 0, 1)
    ada.cli("pr")
    team.remote.git("config", "receive.denyNonFastForwards", "true")
    review_branch(team, {dropped: None})
    team.squash(BRANCH, delete=False)
    [new] = propose(ada, 2)

    ada.cli("pr")

    assert changed_files(team) == [f"A\t{file_of(team.remote, new, BRANCH)}"]
    assert (ada.ids(), states(ada)) == ([kept], {new: "sent"})


def test_edits_and_retirements_of_newer_rules_join_an_open_branch(team, ada):
    [added] = propose(ada, 0)
    ada.cli("pr")
    team.land(rule_file("aaaa", RULES[1]) | rule_file("bbbb", RULES[2]))
    ada.cli("sync")
    ada.cli("edit", "aaaa", "--tier", "core")
    ada.cli("retire", "bbbb")

    ada.cli("pr")

    assert sorted(line[0] for line in changed_files(team)) == ["A", "D", "M"]
    team.squash(BRANCH)
    assert verdicts(ada) == dict.fromkeys([added, "aaaa", "bbbb"], "accepted")
    assert ada.proposals() == []


def test_a_change_that_no_longer_applies_stays_pending_and_says_why(team):
    team.land(rule_file("aaaa", RULES[1]) | rule_file("bbbb", RULES[2]))
    ada = team.clone("ada")
    ada.cli("edit", "aaaa", "--tier", "core")
    ada.cli("retire", "bbbb")
    team.land(rule_file("aaaa", RULES[3]) | {".gitlearn/learnings/bbbb.md": None})

    said = ada.cli("pr").err

    assert "aaaa stays pending: it has changed" in said
    assert "bbbb stays pending: it is not on main" in said
    assert states(ada) == {"aaaa": "pending", "bbbb": "pending"}
    assert team.remote.git("branch", "--list", BRANCH) == ""


def test_rejecting_a_sent_change_takes_it_off_the_branch(team, ada):
    kept, regretted = propose(ada, 0, 1)
    ada.cli("pr")
    ada.cli("reject", regretted)

    ada.cli("pr")

    assert changed_files(team) == [f"A\t{file_of(team.remote, kept, BRANCH)}"]


def test_a_name_in_another_script_still_makes_a_branch(ada):
    ada.git("config", "user.name", "李雷")
    ada.git("config", "user.email", "li.lei@example.com")

    assert ada.json("pr", "--dry-run")["branch"] == "gitlearn/li-lei"


def test_twenty_clones_merge_with_no_driver(team):
    branches = []
    for number in range(20):
        clone = team.clone(f"dev{number}")
        clone.write({"rules.md": f"- Keep alpha{number} tidy.\n- Cache beta{number} daily.\n"})
        clone.cli("import", "rules.md")
        branches.append(clone.json("pr")["branch"])

    team.maintainer.git("fetch", "--quiet", "origin")
    for branch in branches:
        team.maintainer.git("merge", "--quiet", "-m", "Merge", f"origin/{branch}")
    team.land({})

    assert len(team.maintainer.ids()) == 40


@pytest.fixture
def opposed(team):
    """A clone, and a pending rule of its that conflicts with the accepted `aaaa`."""
    team.land(rule_file("aaaa", "Always use pnpm."))
    ada = team.clone("ada")
    return ada, ada.propose("Never use pnpm.")


def test_a_conflict_is_sent_with_a_warning(opposed):
    ada, id = opposed

    assert f"{id} conflicts with aaaa, so lint may fail" in ada.cli("pr").err


def test_replace_sends_the_retirement_too_and_survives_a_failed_push(team, opposed):
    ada, id = opposed
    assert ada.json("pr", id, "--replace", "--dry-run")["sent"] == ["aaaa", id]
    server_hook(team, "pre-receive", "exit 1")
    ada.cli("pr", id, "--replace", code=1)
    server_hook(team, "pre-receive", "exit 0")

    result = ada.cli("pr", id, "--replace", "--json")

    assert result.json["sent"] == ["aaaa", id] and "lint" not in result.err
    assert file_of(team.remote, "aaaa", BRANCH) is None


def test_keep_both_is_written_into_what_is_sent(team, opposed):
    ada, id = opposed
    assert "name their ids" in ada.cli("pr", "--keep-both", code=2).err

    assert "lint" not in ada.cli("pr", id, "--keep-both").err
    assert "distinct:aaaa" in team.remote.git("show", BRANCH)


def test_a_hand_edit_is_sent_only_by_name(team, ada):
    ada.write(rule_file("bbbb", RULES[0]))

    assert "1 uncommitted change left out" in ada.cli("pr").err
    assert ada.json("pr", "bbbb")["sent"] == ["bbbb"]
    assert states(ada) == {"bbbb": "sent"}


def test_rejecting_a_replacement_keeps_what_it_would_have_replaced(team, opposed):
    ada, id = opposed
    ada.cli("pr", id, "--replace")

    ada.cli("reject", id)
    ada.cli("pr")

    assert file_of(team.remote, "aaaa", BRANCH)
    assert (ada.ids("review", BRANCH), states(ada)) == ([], {})


def test_an_answer_for_what_is_sent_already_is_refused(opposed):
    ada, id = opposed
    ada.cli("pr")

    assert "`gitlearn retire`" in ada.cli("pr", id, "--replace", code=1).err


def test_a_hand_edit_that_has_merged_is_not_reviewed_again(team, ada):
    ada.write(rule_file("bbbb", RULES[0]))
    ada.cli("pr", "bbbb")
    team.squash(BRANCH)
    ada.cli("sync")

    result = ada.cli("review", "--json")

    assert result.json == [] and "discard it here, then pull" in result.err


def test_a_branch_that_moves_a_rule_to_another_collection_shows_it(repo):
    repo.commit(rule_file("aaaa", RULES[0]) | rule_file("bbbb", RULES[1]))
    repo.git("switch", "--quiet", "-c", "feature")
    (repo.path / ".gitlearn/agents/bot").mkdir(parents=True)
    repo.git("mv", ".gitlearn/learnings/aaaa.md", ".gitlearn/agents/bot")
    repo.git("mv", ".gitlearn/learnings/bbbb.md", ".gitlearn/learnings/renamed.md")
    repo.commit()

    table = repo.cli("review", "feature", "--base", "main", "--format", "markdown").out

    assert "**Moved** aaaa" in table and "agents/bot" in table and "bbbb" not in table


@pytest.mark.parametrize("command", [["accept", "--all"], ["pr", "aaaa"]])
def test_opposite_answers_are_refused_whatever_is_pending(ada, command):
    assert "opposites" in ada.cli(*command, "--replace", "--keep-both", code=2).err


def test_a_rule_that_a_reviewer_adds_after_a_squash_goes_into_the_next_round(team, ada):
    propose(ada, 0)
    ada.cli("pr")
    team.squash(BRANCH, delete=False)
    reviewer = team.clone("bob", "--branch", BRANCH)
    reviewer.commit(rule_file("late", RULES[5]))
    reviewer.git("push", "--quiet")
    propose(ada, 1)

    ada.cli("pr")

    assert len(changed_files(team)) == 2 and file_of(team.remote, "late", BRANCH)
