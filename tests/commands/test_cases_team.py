"""Faults that users of similar tools report, in merging, relating and provenance."""

from helpers import RULES, entry, rule_file
from teamwork import BRANCH

BOT = "bot.learnings.md"


def merge_branches(repo, ours, theirs):
    repo.git("switch", "--quiet", "-c", "other")
    theirs()
    repo.git("switch", "--quiet", "main")
    ours()
    repo.git("merge", "--quiet", "--no-edit", "other")


def test_a_negation_is_a_conflict_and_is_never_skipped(repo):
    first = repo.learn("Friday deploys are allowed")

    repo.propose("Friday deploys are not allowed", "--source", "auto")

    [item] = repo.json("review", "--list")
    assert [(other["id"], other["relation"]) for other in item["related"]] == [(first, "conflict")]


def test_two_negations_are_not_related_for_that(repo):
    repo.learn("The cache is not shared between workers")

    repo.propose("The API is not versioned", "--source", "auto")

    assert [item["related"] for item in repo.json("review", "--list")] == [[]]


def test_two_branches_that_each_add_a_rule_merge_as_text(repo):
    repo.commit({".gitattributes": "* merge=text\n"})

    merge_branches(repo, lambda: repo.learn(RULES[0]), lambda: repo.learn(RULES[1]))

    assert sorted(learning["body"] for learning in repo.json("list")) == sorted(RULES[:2])


def test_a_removal_survives_a_merge_with_an_append(repo):
    kept, removed, added = (entry(id, RULES[n]) for n, id in enumerate("abc"))
    repo.cli("install", "merge-driver")
    repo.commit({BOT: f"{kept}\n{removed}"})

    merge_branches(
        repo,
        lambda: repo.commit({BOT: kept}),
        lambda: repo.commit({BOT: f"{kept}\n{removed}\n{added}"}),
    )

    assert [e["id"] for e in repo.json("list", "--agent", "bot")] == ["a", "c"]


def test_a_fresh_clone_remembers_a_rejection_in_other_words(team):
    ada = team.clone("ada")
    id = ada.propose("Retry flaky integration tests three times.", "--source", "auto")
    ada.cli("reject", id, "--reason", "Fix them instead")
    ada.cli("sync")
    bob = team.clone("bob")
    capture = ("capture", "Flaky integration tests should be retried three times.", "--source=auto")

    [skipped] = bob.json(*capture)["skipped"]
    said = bob.cli(*capture)

    assert (skipped["reason"], skipped["related"]) == ("rejected", id)
    assert "never sent for review" in said.out + said.err


def test_provenance_survives_a_squash_with_no_message(team):
    ada = team.clone("ada")
    id = ada.propose(RULES[0], "--run", "r-7d21")
    ada.cli("pr")
    landing = team.squash(BRANCH)

    shown = team.clone("bob").json("show", id)

    assert (shown["author"], shown["run"]) == ("Ada", "r-7d21")
    assert [(step["commit"], step["action"]) for step in shown["history"]] == [(landing, "add")]


def test_the_word_override_is_no_attack(repo):
    repo.learn("Override the region with `--region`.")

    assert repo.findings("--strict") == []


def test_a_renamed_file_is_offered_as_an_edit_and_a_deleted_one_is_stale(repo):
    rules = rule_file("aaaa", "Routes go in `src/urls.py`.") | rule_file("bbbb", "Run bin/gen.sh.")
    repo.commit(rules | {"src/urls.py": "routes = []\n", "bin/gen.sh": "true\n"})
    repo.git("mv", "src/urls.py", "src/routes.py")
    repo.commit({"bin/gen.sh": None})

    renamed, deleted = repo.findings()
    edits = [item for item in repo.json("maintain")["proposed"] if item["action"] == "edit"]

    assert "is now src/routes.py" in renamed["message"]
    assert (deleted["rule"], deleted["id"]) == ("stale", "bbbb")
    assert [item["learning"]["body"] for item in edits] == ["Routes go in `src/routes.py`."]
