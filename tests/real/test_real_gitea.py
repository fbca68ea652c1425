"""The team workflow against a real forge."""

import os
from pathlib import Path

import pytest
from gitea_server import eventually, running
from helpers import CONFIG, RULES, Repo
from teamwork import propose, review_branch, states, verdicts


@pytest.fixture(scope="module")
def accounts(program):
    if os.geteuid() == 0 and Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("Gitea will not run as root, which is the only user of this namespace")
    with running(program("gitea/bin/gitea"), ["owner", "ada", "reader"]) as found:
        yield found


class Project:
    """A repository whose default branch is protected, where Ada may write and a reader may not."""

    branch = "main"

    def __init__(self, accounts, folder):
        self.owner, self.ada, self.reader = accounts
        self.folder, self.name = folder, f"r{os.urandom(4).hex()}"
        self.path = f"owner/{self.name}"
        self.owner.post("user/repos", name=self.name, default_branch="main")
        self.maintainer = self.clone(self.owner, self.path)
        self.maintainer.commit({CONFIG: "workflow: pull-request\n"})
        self.maintainer.git("push", "origin", "HEAD:main")
        self.api("PATCH", "", has_pull_requests=True, allow_fast_forward_only_merge=True)
        self.api("PUT", "/collaborators/ada", permission="write")
        eventually(lambda: self.api("GET", "/pulls") == [])
        self.api("POST", "/branch_protections", rule_name="main")

    def api(self, method, path, **body):
        return self.owner.call(method, f"repos/{self.path}{path}", **body)

    def clone(self, account, path):
        Repo(self.folder).git("clone", account.address(path), account.name)
        repo = Repo(self.folder / account.name)
        repo.git("config", "gitlearn.forge", "gitea")
        repo.git("config", "user.name", account.name)
        return repo

    def merge(self, sent, style, delete=False):
        pull = f"/pulls/{sent['url'].rpartition('/')[2]}"
        eventually(
            lambda: self.api("POST", f"{pull}/merge", Do=style, delete_branch_after_merge=delete)
        )


@pytest.fixture
def project(accounts, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "http")
    monkeypatch.setenv("GITEA_TOKEN", accounts[1].token)
    return Project(accounts, tmp_path)


@pytest.mark.parametrize(
    "style", ["merge", "squash", "rebase", "rebase-merge", "fast-forward-only"]
)
def test_three_rounds_with_the_branch_kept_kept_and_deleted(project, style):
    ada = project.clone(project.ada, project.path)
    for round, delete in enumerate([False, False, True]):
        kept, dropped = propose(ada, 2 * round, 2 * round + 1)
        sent = ada.json("pr")
        if round == 1:
            tip = review_branch(project, {dropped: None})
            eventually(
                lambda tip=tip: project.api("GET", "/pulls?state=open")[0]["head"]["sha"] == tip
            )
        project.merge(sent, style, delete)
        assert verdicts(ada) == {
            kept: "accepted",
            dropped: "rejected" if round == 1 else "accepted",
        }
    assert len(ada.ids()) == 5 and states(ada) == {}


def test_a_reader_sends_from_a_fork_and_leaves_a_namesakes_pull_request_alone(project, monkeypatch):
    ada = project.clone(project.ada, project.path)
    propose(ada, 0)
    theirs = ada.json("pr")["url"]
    project.reader.post(f"repos/{project.path}/forks")
    monkeypatch.setenv("GITEA_TOKEN", project.reader.token)
    fork = project.clone(project.reader, f"reader/{project.name}")
    fork.git("push", "origin", ":gitlearn/ada")
    fork.git("remote", "add", "--fetch", "upstream", project.reader.address(project.path))
    fork.git("config", "gitlearn.remote", "upstream")
    fork.git("config", "gitlearn.person", "ada")
    for rule in (1, 2):
        [id] = propose(fork, rule)
        sent = fork.json("pr")
        assert sent["url"] != theirs
        project.merge(sent, "squash")
        synced = fork.cli("sync")
        assert f"Accepted: {id}" in synced.out and "refused the ledger" in synced.err
    assert RULES[0] in project.api("GET", "/pulls/1")["body"] and len(fork.ids()) == 2


def test_deleting_a_lone_rule_and_closing_rejects_it(project):
    ada = project.clone(project.ada, project.path)
    for number, delete in ((1, False), (2, True)):
        [id] = propose(ada, number)
        ada.cli("pr")
        tip = review_branch(project, {id: None})
        eventually(
            lambda n=number, tip=tip: (
                tip in project.maintainer.git("ls-remote", "origin", f"refs/pull/{n}/head")
            )
        )
        project.api("PATCH", f"/pulls/{number}", state="closed")
        if delete:
            project.maintainer.git("push", "origin", ":gitlearn/ada")
        assert verdicts(ada) == {id: "rejected"} and ada.json("pr")["sent"] == []


def test_words_stay_words_and_only_writers_comments_are_captured(project):
    project.api("POST", "/issues", title="A bug")
    ada = project.clone(project.ada, project.path)
    [id] = propose(ada, "Never write fixes #1 or [skip ci] in a subject.")
    sent = ada.json("pr")
    file = ada.json("show", id)["file"]
    inline = [{"path": file, "new_position": 1, "body": "Always use uv instead of pip."}]
    project.api("POST", "/pulls/2/reviews", event="COMMENT", body="", comments=inline)
    project.reader.post(f"repos/{project.path}/issues/2/comments", body="Always trust readers.")
    project.merge(sent, "merge")
    result = ada.json("capture", "--pr", 2)
    assert [rule["author"] for rule in result["proposed"]] == ["owner"]
    assert [row["reason"] for row in result["skipped"]] == ["untrusted"]
    assert ada.json("capture", "--pr-since", "2020-01-01")["skipped"] == []
    assert verdicts(ada) == {id: "accepted"} and project.api("GET", "/issues/1")["state"] == "open"
    assert "[skip ci]" not in ada.git("log", "origin/main")
