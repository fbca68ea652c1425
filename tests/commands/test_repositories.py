"""The main job in repositories as people have them."""

import shutil
import subprocess

import pytest
from helpers import RULES, Repo, Team, entry, rule_file

MANY = "w.learnings.md"
START = {"README.md": "# App\n", "src/app.py": "", MANY: entry("aaaa0001", RULES[0])}
START |= {
    path: text for n in range(2, 12) for path, text in rule_file(f"aaaa{n:04}", RULES[n]).items()
}
GIT_VERSION = tuple(
    int(n) for n in subprocess.check_output(["git", "version"]).split()[2].split(b".")[:2]
)


def fresh(*options, config=(), name="repo"):
    def make(folder):
        repo = Repo.create(folder / name, *options)
        for setting in config:
            repo.git("config", *setting.split("="))
        repo.commit(START)
        return repo

    return make


def cloned(*options, then=()):
    def make(folder):
        origin = fresh(config=["uploadpack.allowFilter=true"])(folder)
        origin.commit({"src/app.py": "pass\n"})
        origin.git("clone", "--quiet", *options, origin.path.as_uri(), folder / "clone")
        clone = Repo(folder / "clone")
        if then:
            clone.git(*then)
        return clone

    return make


def submodule(folder):
    inner, outer = fresh()(folder), Repo.create(folder / "outer")
    outer.git("submodule", "--quiet", "add", inner.path.as_uri(), "lib")
    outer.commit()
    return outer / "lib"


def linked_worktree(folder):
    fresh()(folder).git("worktree", "add", "--quiet", "-b", "side", folder / "side")
    return Repo(folder / "side")


KINDS = {
    "shallow": cloned("--depth=1"),
    "blobless": cloned("--filter=blob:none"),
    "sparse": cloned("--sparse", then=("sparse-checkout", "set", "--cone", "src")),
    "sparse index, blobless": cloned(
        "--sparse", "--filter=blob:none", then=("sparse-checkout", "set", "--sparse-index", "src")
    ),
    "autocrlf": cloned("--config=core.autocrlf=true"),
    "remote not origin": cloned("--origin=upstream"),
    "submodule": submodule,
    "linked worktree": linked_worktree,
    "sha-256": fresh("--object-format=sha256"),
    "index v4": fresh(config=["index.version=4", "feature.manyFiles=true"]),
    "split index": fresh(config=["core.splitIndex=true"]),
    "reftable": fresh("--ref-format=reftable"),
    "trunk": fresh("--initial-branch=trunk"),
    "spaces and accents": fresh(name="mon dépôt 项目"),
    "opinionated config": fresh(
        config=[
            *(
                "log.showSignature=true",
                "log.follow=true",
                "color.ui=always",
                "diff.renames=copies",
            ),
            *(
                "status.showUntrackedFiles=no",
                "core.abbrev=4",
                "core.hooksPath=.githooks",
                "log.showRoot=false",
            ),
        ]
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_main_job(tmp_path, kind):
    if kind == "reftable" and GIT_VERSION < (2, 45):
        pytest.skip("reftable needs git 2.45")
    repo = KINDS[kind](tmp_path)
    repo.write({"src/app.py": "staged\n"})
    repo.git("add", "src/app.py")

    new, own = (
        repo.learn("Écrivez les dates en toutes lettres."),
        repo.learn("Be brief.", "--agent", "w"),
    )
    repo.cli("edit", "aaaa0002", "--tier", "core", "--accept")
    repo.cli("retire", "aaaa0003", "--accept")
    repo.cli("reject", repo.propose("Shout."))

    assert repo.git("status", "--porcelain", "-uall") == "M  src/app.py"
    assert {new, own, "aaaa0001"} <= set(repo.ids()) and "aaaa0003" not in repo.ids()
    assert repo.json("context", "dates")["core"][0]["id"] == "aaaa0002"
    assert [step["action"] for step in repo.json("show", "aaaa0002")["history"]] == ["add", "edit"]
    assert (repo.findings(), repo.ids("review"), repo.json("maintain")["proposed"]) == ([], [], [])
    assert "\r" not in repo.git("show", f"HEAD:{MANY}")
    assert repo.read(MANY).count("\r\n") == (
        repo.read(MANY).count("\n") if kind == "autocrlf" else 0
    )
    assert (repo.path / ".gitlearn").exists() == ("sparse" not in kind)
    repo.git("commit", "--quiet", "-m", "Work")
    assert repo.git("show", "--name-only", "--format=") == "src/app.py"
    repo.git("fsck", "--no-dangling")


def test_a_detached_head_has_its_own_rules_and_can_propose(repo):
    first = repo.learn(RULES[0])
    repo.learn(RULES[1])
    repo.git("switch", "--quiet", "--detach", "HEAD~1")
    pending = repo.propose(RULES[2])
    assert (repo.ids(), repo.ids("review")) == ([first], [pending])


def test_a_hand_edit_under_autocrlf_is_committed_with_line_feeds(tmp_path):
    repo = KINDS["autocrlf"](tmp_path)
    assert repo.ids("review") == []
    repo.write({MANY: repo.read(MANY).replace("every timestamp", "all times")})
    repo.cli("accept", "--all")
    assert "\r" not in repo.git("show", f"HEAD:{MANY}")
    assert repo.git("status", "--porcelain") == ""


def test_a_c_locale(repo):
    env = {"LANG": "C", "LC_ALL": "C"}
    repo.process(
        "gitlearn", "capture", "提交之前运行测试。", "--agent", "作者", "--accept", env=env
    )
    assert (
        "提交之前运行测试。" in repo.process("gitlearn", "context", "--agent", "作者", env=env).out
    )
    assert repo.git("status", "--porcelain") == ""


def test_a_team_whose_default_branch_and_remote_have_other_names(tmp_path):
    team = Team(tmp_path, "trunk")
    ada = team.clone("ada", "--origin=upstream")
    id = ada.propose(RULES[0])
    ada.cli("pr")
    team.squash("gitlearn/ada")
    assert ada.json("sync")["accepted"] == ada.ids() == [id]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="signing needs ssh-keygen")
def test_commits_are_signed_if_git_says_so(repo, tmp_path):
    key = tmp_path / "key"
    repo.process("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    for setting in (("gpg.format", "ssh"), ("user.signingKey", key), ("commit.gpgSign", "true")):
        repo.git("config", *setting)
    id = repo.propose(RULES[0])
    assert "gpgsig" in repo.git("cat-file", "commit", repo.proposals()[0])

    repo.git("config", "user.signingKey", tmp_path / "lost")
    before = repo.state()
    repo.cli("accept", id, code=1)
    assert repo.state() == before

    repo.git("config", "user.signingKey", key)
    repo.cli("accept", id)
    assert "gpgsig" in repo.git("cat-file", "commit", "HEAD")


def test_git_variables_of_a_hook_do_not_lead_to_its_repository(repo, tmp_path, monkeypatch):
    other = Repo.create(tmp_path / "other")
    id = repo.learn(RULES[0])
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    assert [learning.id for learning in repo.store.list()] == [id]
