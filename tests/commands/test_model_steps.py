"""A model writes `needs`, `branch` and `tool`, and code keeps only those that really exist."""

import pytest
from helpers import CONFIG, rule_file
from sessions import agent, pending, person, shell
from stand_in_host import StandIn, happen

from gitlearn.adapters.scripts import Script
from gitlearn.core.transcript import Turn
from gitlearn.workflows.model_triggers import Repository

FORGOT = "you forgot make lint again"
STEP = {"body": "Run `make lint` before finishing.", "evidence": FORGOT, "needs": ["make lint"]}
SCRIPTS = [Script("make lint", "ruff check ."), Script("pnpm run test"), Script("cargo clippy")]
TURNS = [
    Turn("tool", "", "a", "cd api && buf generate | tail -3"),
    Turn("tool", "No rule to make target", "b", "make fmt", failed=True),
    Turn("tool", "", "c", tool="mcp__github__merge_pull_request"),
]


def written(words="", **reply):
    files = ["app.py", "tools/gen.sh"]
    return Repository(files, SCRIPTS, ["main", "release/1"], TURNS).triggers(reply, words)


@pytest.fixture
def claude(repo, tmp_path, monkeypatch):
    repo.commit({CONFIG: "host_model: true\n", "Makefile": "lint:\n\truff check .\n", "a.py": ""})
    return StandIn("claude", tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "need", ["make lint", "npm test", "ruff check", "cargo clippy --all", "buf generate"]
)
def test_a_command_of_the_repository_or_the_session_is_kept(need):
    assert written(needs=[need]).values["needs"] == [need]


@pytest.mark.parametrize(
    "need", ["make fmt", "make", "npm run", "npm run lint", "make *", "eslint", "make lint | tail"]
)
def test_any_other_is_dropped_even_if_a_person_said_it(need):
    found = written(f"Run `{need}`", needs=[need], before=["git commit"], mistake=True)
    assert (found.values["needs"], found.is_mistake) == ([], False)


def test_a_program_that_is_here_counts_only_if_a_person_named_it():
    assert written("run ./tools/gen.sh", needs=["./tools/gen.sh"]).values["needs"]
    assert not written(needs=["./tools/gen.sh"]).values["needs"]


def test_reminders_do_not_turn_into_things_that_wait_for_the_step():
    reminders = {"commands": ["make lint", "git status"], "adds": ["def "]}
    values = written(needs=["make lint"], before=["git commit", "make"], **reminders).values
    assert (values["commands"], values["adds"]) == (["git commit"], [])


def test_branches_and_tools_must_exist_or_be_named():
    tools = ["github/merge_*", "jira/create_issue", "slack/post_message", "*/*", "Bash"]
    branches = ["release/*", "staging", "develop", "*", "origin/main"]
    values = written("never post_message from staging", tools=tools, branches=branches).values
    assert values["tools"] == ["github/merge_*", "slack/post_message"]
    assert values["branches"] == ["release/*", "staging"]


@pytest.mark.parametrize("condition", [{"paths": ["nowhere/**"]}, {"branches": ["trunk"]}])
def test_a_step_that_lost_its_condition_is_dropped(condition):
    assert written(needs=["make lint"], **condition).values["needs"] == []


def test_a_ban_that_lost_its_branch_is_not_called_the_mistake():
    assert written(commands=["git commit"], branches=["main"], mistake=True).is_mistake
    assert not written(commands=["git commit"], branches=["trunk"], mistake=True).is_mistake
    assert not written(adds=["print("], paths=["nowhere/**"], mistake=True).is_mistake


def test_a_skipped_step_becomes_a_rule_that_needs_it(repo, claude):
    claude.say({"learnings": [STEP | {"paths": ["*.py"], "enforce": "block"}]})
    happen(repo, "SessionEnd", agent("Done."), person(FORGOT), shell("make lint -j2", "ok"))
    assert "make lint # ruff check ." in claude.prompts[0] and "lint -j2" in claude.prompts[0]
    assert "--json-schema" in claude.arguments[0]
    [rule] = pending(repo)
    assert (rule["needs"], rule["paths"], rule["enforce"]) == (["make lint"], ["*.py"], None)


def test_said_again_about_a_rule_with_no_trigger_it_proposes_the_edit_once(repo, claude):
    repo.commit(rule_file("lint", "Keep the linter happy."))
    claude.say(*[{"learnings": [STEP | {"repeats": "lint"}]}] * 3)
    for id in "ab":
        happen(repo, "SessionEnd", agent("Done."), person(FORGOT), id=id)
    [item] = repo.json("review", "--list")
    rule = item["learning"]
    assert (item["id"], item["action"], item["evidence"]) == ("lint", "edit", FORGOT)
    assert (rule["body"], rule["needs"]) == ("Keep the linter happy.", ["make lint"])
    assert rule["enforce"] == "once" and repo.json("show", "lint")["usage"]["corrected"] == 2
    repo.cli("reject", "lint")
    happen(repo, "SessionEnd", agent("Done."), person(FORGOT), id="c")
    assert pending(repo) == []


def test_a_comment_an_import_and_maintain_write_steps_too(repo, claude):
    claude.say({"rule": "Lint before you push.", "needs": ["make lint"], "before": ["git push"]})
    [rule] = repo.json("capture", "--comment", "Please lint before pushing")["proposed"]
    assert (rule["needs"], rule["commands"]) == (["make lint"], ["git push"])

    repo.commit({".cursorrules": "- Always check the style of what you changed\n"})
    claude.say({"passages": [{"n": 1, "rule": True, "needs": ["make lint", "make style"]}]})
    [rule] = repo.json("import", ".cursorrules")["proposed"]
    assert rule["needs"] == ["make lint"]

    repo.commit(rule_file("old", "Nothing is done until ruff is quiet.", tier="core"))
    claude.say({"rules": [{"id": "old", "needs": ["make lint"], "core": True}]})
    [item] = repo.json("maintain")["proposed"]
    assert (item["learning"]["needs"], item["learning"]["tier"]) == (["make lint"], "core")
