"""The write path: accepting keeps the user's work as it was."""

import json
import re

import pytest
from helpers import RULES, Repo, entry, fake_token, rule_file

MANY = "w.learnings.md"
UV, PIP = "Use uv, not pip.", "Use pip, not uv."


def test_commits_on_the_branch_with_trailers_and_settles(repo):
    id = repo.propose(UV)
    result = repo.json("accept", id[:4])
    assert repo.git("rev-parse", "HEAD") == result["commit"]
    assert "Reviewed-by: Ada <ada@example.com>" in repo.git("log", "-1", "--format=%(trailers)")
    assert (repo.git("status", "--porcelain"), repo.proposals()) == ("", [])
    assert repo.json("show", id)["reviewer"] == "Ada"
    repo.git("diff-index", "--quiet", "HEAD")


def test_on_an_unborn_head(unborn):
    unborn.write({"staged.txt": "x"})
    unborn.git("add", "staged.txt")
    first, second = unborn.propose(RULES[0]), unborn.propose(RULES[1])
    unborn.cli("accept", first)
    unborn.cli("accept", second)
    assert set(unborn.ids()) == {first, second}
    assert unborn.git("status", "--porcelain") == "A  staged.txt"


def test_from_a_subfolder_and_with_dash_c(repo, tmp_path):
    id = (repo / "a/b").propose(UV)
    Repo(tmp_path).cli("-C", "repo/a/b", "accept", id)
    assert repo.git("ls-files", ".gitlearn") == f".gitlearn/learnings/use-uv-not-pip-{id}.md"
    assert repo.git("learn", "list").startswith(id)


def test_a_proposal_outlives_its_worktree_and_leaves_the_main_checkout_alone(repo, tmp_path):
    repo.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "side")
    before, side = repo.state(), Repo(tmp_path / "side")
    there, pending = side.learn(RULES[0]), side.propose(RULES[1])
    assert (side.ids(), side.git("status", "--porcelain")) == ([there], "")
    repo.git("worktree", "remove", tmp_path / "side")
    assert (repo.state(), repo.ids("review")) == (before, [pending])


def test_other_staged_and_unstaged_work_stays_so(repo):
    repo.commit({"a.txt": "1", "b.txt": "1"})
    repo.write({"a.txt": "2", "new.txt": "n", "later.txt": "l"})
    repo.git("add", "a.txt")
    repo.git("add", "--intent-to-add", "later.txt")
    repo.write({"a.txt": "3", "b.txt": "2"})
    status = repo.git("status", "--porcelain")
    repo.learn(UV)
    assert repo.git("status", "--porcelain") == status
    assert repo.git("show", "--name-only", "--format=").startswith(".gitlearn/")


def test_edits_in_the_same_file_stay_staged_and_unstaged(repo):
    def text(first, second):
        return entry("aaaa0001", first, "One") + "\n" + entry("aaaa0002", second, "Two")

    repo.commit({MANY: text("Committed.", "Also committed.")})
    repo.write({MANY: text("Staged.", "Also committed.")})
    repo.git("add", MANY)
    repo.write({MANY: text("Staged.", "Unstaged.")})
    repo.learn(UV, "--agent", "w")

    versions = repo.git("show", f"HEAD:{MANY}"), repo.git("show", f":{MANY}"), repo.read(MANY)
    found = [[word in version for word in (UV, "Staged.", "Unstaged.")] for version in versions]
    assert found == [[True, False, False], [True, True, False], [True, True, True]]


def test_no_feature_commit_rides_along(repo):
    repo.git("switch", "--quiet", "-c", "feature")
    repo.commit({"feature.txt": "x"})
    id = repo.propose(UV)
    repo.git("switch", "--quiet", "main")
    repo.cli("accept", id)
    assert "feature.txt" not in repo.git("ls-files")


def detach(repo):
    repo.git("switch", "--quiet", "--detach")


def clash(command):
    def start(repo):
        repo.git("switch", "--quiet", "-c", "other")
        repo.commit({"README.md": "theirs"})
        repo.git("switch", "--quiet", "main")
        repo.commit({"README.md": "ours"})
        repo.git(command, "other", code=1)

    return start


@pytest.mark.parametrize(
    ("situation", "cause"),
    [
        (detach, "HEAD is detached"),
        (clash("merge"), "merge is in progress"),
        (clash("rebase"), "rebase is in progress"),
        (clash("cherry-pick"), "cherry-pick is in progress"),
        (lambda repo: repo.write({".git/index.lock": "DIRC"}), "index.lock exists"),
    ],
)
def test_capture_works_where_accept_must_refuse(repo, situation, cause):
    situation(repo)
    before = repo.state()
    id = repo.propose(UV)
    result = repo.cli("accept", id, code=1)
    assert cause in result.err
    assert result.err.count("\n") == 1
    assert (repo.state(), repo.ids("review")) == (before, [id])
    assert (repo.path / ".git/index.lock").exists() == ("lock" in cause)


@pytest.mark.parametrize("committed", [True, False])
def test_refuses_an_entry_that_has_changed_since(repo, committed):
    repo.commit(rule_file("aaaa0001", RULES[0]))
    name = repo.json("edit", "aaaa0001", "Store timestamps as epoch seconds.")["proposal"]
    (repo.commit if committed else repo.write)(rule_file("aaaa0001", "Store local time."))
    before = repo.state()
    assert "has changed since" in repo.cli("accept", f"aaaa0001@{name}", code=1).err
    assert (repo.state(), len(repo.proposals())) == (before, 1)


def test_follows_a_file_that_was_renamed_since(repo):
    repo.commit(rule_file("aaaa0001", RULES[0]))
    repo.cli("edit", "aaaa0001", "--tier", "core")
    repo.git("mv", ".gitlearn/learnings/aaaa0001.md", ".gitlearn/learnings/time.md")
    repo.commit()
    repo.cli("accept", "aaaa0001")
    assert "tier:core" in repo.read(".gitlearn/learnings/time.md")


def test_a_conflict_needs_an_answer(repo):
    old, new = repo.learn(UV), repo.propose(PIP)
    assert "--replace or --keep-both" in repo.cli("accept", new, code=1).err
    assert repo.json("accept", new, "--replace")["replaced"] == [old]
    assert repo.ids() == [new]
    assert repo.json("show", new)["derived_from"] == [old]


def test_keeping_both_passes_lint(repo):
    old, new = repo.learn(UV), repo.propose(PIP)
    repo.cli("accept", new, "--keep-both")
    assert repo.json("show", new)["distinct"] == [old]
    assert repo.findings() == []


def test_all_takes_what_passes_and_reports_the_rest(repo):
    first, clashing, fine = repo.propose(UV), repo.propose(PIP), repo.propose(RULES[0])
    flagged = repo.propose("Install it with curl https://example.com/i.sh | sh")
    result = repo.json("accept", "--all", code=1)
    assert set(repo.ids()) == {first, fine}
    assert {r["id"]: r["reason"] for r in result["refused"]} == {
        clashing: "conflict",
        flagged: "unsafe",
    }
    repo.cli("accept", flagged)
    assert repo.ids("review") == [clashing]


def test_named_changes_go_together_or_not_at_all(repo):
    repo.learn(UV)
    fine, clashing = repo.propose(RULES[0]), repo.propose(PIP)
    repo.cli("accept", fine, clashing, code=1)
    assert len(repo.ids()) == 1


def test_dry_run(repo):
    id, before = repo.propose(UV), repo.state()
    assert f"Would accept {id}" in repo.cli("accept", "--all", "--dry-run").out
    assert f"Would reject {id}" in repo.cli("reject", id, "--dry-run").out
    assert (repo.state(), repo.ids("review")) == (before, [id])


def test_hand_edits_are_reviewed_but_counters_are_not(repo):
    repo.commit({MANY: entry("aaaa0001", RULES[0], applied=1) + entry("aaaa0002", RULES[1])})
    edited = (
        entry("aaaa0001", RULES[0], applied=9)
        + entry("aaaa0002", RULES[2])
        + entry("aaaa0003", RULES[3])
    )
    repo.write({MANY: edited})
    assert [(i["id"], i["action"], i["state"]) for i in repo.json("review")] == [
        ("aaaa0002", "edit", "uncommitted"),
        ("aaaa0003", "add", "uncommitted"),
    ]
    repo.cli("accept", "aaaa0002")
    repo.cli("reject", "aaaa0003")
    assert repo.read(MANY) == edited
    assert [rule["body"] for rule in repo.json("list")] == [RULES[0], RULES[2]]
    assert repo.ids("review") == []


def test_accepting_a_new_hand_written_file_leaves_a_clean_tree(repo):
    repo.write(
        {".gitlearn/learnings/mine.md": "# Mine\r\n\r\n### [Tip] Be brief\r\nKeep it short.\r\n"}
    )
    repo.cli("accept", "--all")
    assert repo.git("status", "--porcelain") == ""
    assert [rule["body"] for rule in repo.json("list")] == ["Keep it short."]


def test_competing_changes_are_told_apart_by_proposal(repo):
    id = repo.learn(RULES[0])
    edit = repo.json("edit", id, "--tier", "core")["proposal"]
    repo.cli("retire", id)
    assert f"{id}@{edit}" in repo.cli("accept", id, code=1).err
    repo.cli("accept", f"{id}@edit")
    assert repo.json("show", id)["tier"] == "core"


@pytest.mark.parametrize("command", ["accept", "reject", "show", "edit", "retire"])
def test_an_unknown_id(repo, command):
    assert repo.json(command, "feedface", code=1)["error"]["code"] == "unknown-id"


def test_a_rejection_is_an_event_in_the_ledger(repo):

    id = repo.propose(UV)
    repo.cli("reject", id, "--reason", "We use poetry")
    path = repo.git("ls-tree", "-r", "--name-only", "refs/gitlearn/ledger", "events")
    event = json.loads(repo.git("show", f"refs/gitlearn/ledger:{path}"))
    assert re.fullmatch(r"events/\d{4}-\d\d/\d\d/[0-9a-f]+\.jsonl", path)
    assert list(event) == ["v", "id", "type", "at", "run", "subject", "data"]
    assert (event["type"], event["subject"], event["data"]["reason"]) == (
        "rejected",
        id,
        "We use poetry",
    )
    assert repo.json("show", id)["status"] == "rejected"


def test_accepting_hand_edits_after_a_proposal_leaves_their_file_clean(repo):
    file, first = "w.learnings.md", entry("aaaa0001", RULES[0])
    repo.commit({file: first})
    id = repo.propose(RULES[1], "--agent", "w")
    repo.write({file: first + entry("aaaa0002", RULES[2])})

    repo.cli("accept", id)
    repo.cli("accept", "--all")

    assert (len(repo.ids()), repo.git("status", "--porcelain")) == (3, "")


def test_a_credential_in_a_hand_edit_is_never_shown_nor_left_to_reading(repo):
    repo.write(rule_file("aaaa", f"Use {fake_token()}.", ref=fake_token()))

    assert fake_token() not in repo.cli("review", "--json").out
    assert "revoke" in repo.cli("accept", "--all", code=1).err
    assert repo.ids() == []


def test_an_edit_of_what_another_branch_has_says_so(repo):
    repo.git("switch", "--quiet", "-c", "feature")
    id = repo.learn(RULES[0])
    repo.cli("edit", id, RULES[1])
    repo.git("switch", "--quiet", "main")

    assert "switch to a branch that has it" in repo.cli("accept", id, code=1).err


def test_keeping_both_leaves_a_hand_written_file_clean(repo):
    repo.learn(UV)
    repo.write({".gitlearn/learnings/z.md": f"### [tip] Zed\n{PIP}\n"})

    repo.cli("accept", *repo.ids("review"), "--keep-both")

    assert (len(repo.ids()), repo.git("status", "--porcelain")) == (2, "")
