"""What forges and their users do that a plain remote does not show."""

from urllib.parse import unquote

import pytest
from helpers import RULES, rule_file
from loopback import Loopback
from teamwork import BRANCH, changed_files, propose, review_branch, server_hook, verdicts

from gitlearn.adapters.forges.detect import detect
from gitlearn.adapters.forges.gitlab import GitLab
from gitlearn.core.inert import inert, restored


@pytest.mark.parametrize(
    "text",
    [
        "Fixes #1",
        "closes: a/b#2",
        "resolved issue !3",
        "fix https://x.example/issues/1",
        "[CI skip]",
        "ask @ada",
    ],
)
def test_what_a_forge_would_obey_is_made_inert_and_can_be_restored(text):
    assert inert(text) != text == restored(inert(text))


def test_a_reworded_body_leaves_no_stale_heading(team):
    ada = team.clone("ada")
    [id] = propose(ada, 0)
    ada.cli("pr")
    review_branch(team, {id: (f"\n{RULES[0]}", "\nKeep local time, with its zone.")})
    team.squash(BRANCH)
    assert verdicts(ada) == {id: "accepted"} and "UTC" not in ada.cli("context").out


@pytest.mark.parametrize("is_open", [False, True])
def test_history_that_was_purged_never_comes_back(team, is_open):
    purged = team.land({"dump.sql": "secret"})
    ada = team.clone("ada")
    propose(ada, 0)
    ada.cli("pr")
    if not is_open:
        team.squash(BRANCH, delete=False)
    team.maintainer.git("rebase", "--quiet", "--onto", f"{purged}^", purged)
    team.maintainer.git("push", "--quiet", "--force", "origin", "main")
    propose(ada, 1)
    ada.cli("pr")
    assert purged not in team.remote.git("rev-list", BRANCH)
    assert len(changed_files(team)) == 1 + is_open


def test_the_loser_of_two_rewordings_is_told_and_has_a_way_out(team):
    team.land(rule_file("aaaa", RULES[0]))
    ada = team.clone("ada")
    ada.cli("edit", "aaaa", "Store times in TAI.")
    propose(ada, 1)
    ada.cli("pr")
    team.land(rule_file("aaaa", "Store times in CET."))
    assert "cannot merge: run `gitlearn reject aaaa`" in ada.cli("sync").err
    assert "cannot merge" in ada.cli("status").out
    ada.cli("reject", "aaaa")
    ada.cli("pr")
    team.squash(BRANCH)
    assert list(verdicts(ada).values()) == ["accepted"]


def test_a_refused_ledger_withholds_no_verdict(team):
    ada = team.clone("ada")
    [id] = propose(ada, 0)
    team.squash(ada.json("pr")["branch"])
    server_hook(team, "pre-receive", "exit 1")
    result = ada.cli("sync")
    assert id in result.out and "exempt the branch gitlearn-ledger" in result.err


def test_a_branch_called_gitlearn_is_named_as_the_obstacle(team):
    team.remote.git("branch", "gitlearn", "main")
    ada = team.clone("ada")
    propose(ada, 0)
    assert "rename or delete that branch" in ada.cli("pr", code=1).err


class FakeGitLab(Loopback):
    def __init__(self):
        stranger = {"iid": 1, "source_project_id": 9, "source_branch": "b", "state": "opened"}
        self.pulls = [stranger | {"web_url": "u/1", "sha": "0"}]

    def respond(self, request):
        path = unquote(request.path).removeprefix("/projects/")
        notes = [
            {"id": n, "body": "x", "author": {"id": n, "username": f"u{n}"}} for n in (1, 2, 3)
        ]
        if request.method == "POST":
            own = {
                "iid": 2,
                "source_project_id": 8,
                "state": "opened",
                "web_url": "u/2",
                "sha": "1",
            }
            self.pulls.append(request.json | own)
        replies = {
            "a/b/app": {"id": 7},
            "me/app": {"id": 8},
            "a/b/app/merge_requests": self.pulls,
            "me/app/merge_requests": self.pulls[-1],
            "a/b/app/merge_requests/2": self.pulls[-1],
            "a/b/app/merge_requests/2/notes": [*notes, notes[0] | {"system": True}],
            **{f"a/b/app/members/all/{n}": {"access_level": 30} for n in (1, 2)},
            **{f"/users/{n}": {"bot": n == 2} for n in (1, 2)},
        }
        return (200, replies[path], {}) if path in replies else (404, {}, {})


def test_gitlab_opens_from_a_fork_updates_and_reads_notes(monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "t")
    with FakeGitLab() as server:
        forge = GitLab.connect(detect("git@gitlab.com:a/b/app.git"), server.url)
        assert [forge.publish("b", "main", "T", "B", "me/app").number for _ in "12"] == [2, 2]
        assert [r.method for r in server.requests if r.method != "GET"] == ["POST", "PUT"]
        assert server.pulls[-1]["target_project_id"] == 7
        assert [forge.can_write(comment) for comment in forge.comments(2)] == [True, False, False]
    assert not GitLab.connect(detect("git@gitlab.example.com:a/app.git")).has_token


def test_giteas_runner_is_not_taken_for_githubs(monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://code.example.com")
    monkeypatch.setenv("GITHUB_API_URL", "https://code.example.com/api/v1")
    assert detect("https://code.example.com/a/app.git").kind == "gitea"


def test_a_merged_edit_is_accepted_though_it_was_edited_over_before_the_sync(team):
    [(path, text)] = rule_file("utc", "Store timestamps in UTC.").items()
    team.land({path: text})
    ada = team.clone("ada")
    ada.cli("edit", "utc", "Store timestamps in UTC only.")
    team.squash(ada.json("pr")["branch"], delete=False)
    team.land({path: team.maintainer.read(path).replace("UTC", "TAI")})
    result = ada.cli("sync", "--json")
    assert result.json["accepted"] == ["utc"] and "cannot merge" not in result.err


def test_an_edit_that_its_reviewer_undid_is_rejected_though_its_commit_merged(team):
    team.land(rule_file("utc", "Store timestamps in UTC."))
    ada = team.clone("ada")
    ada.cli("edit", "utc", "Store timestamps in UTC only.")
    new = ada.propose("Quote shell variables.")
    ada.cli("pr")
    team.remote.git("update-ref", "refs/heads/main", review_branch(team, {"utc": (" only", "")}))
    assert verdicts(ada) == {new: "accepted", "utc": "rejected"}
