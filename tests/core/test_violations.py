import pytest

from gitlearn.core import scopes
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.core.triggers.violations import Facts, exemptions, violations


def rule(paths=(), commands=(), adds=(), unless=(), **rest):
    scope = scopes.compiled(list(paths))
    return Trigger("id", 0, scope, [*commands], [*adds], [*unless], enforce="block", **rest)


def found(rule, action, **facts):
    action = Action(action) if isinstance(action, str) else action
    return [(v.kind, v.path) for v in violations([rule], action, Facts(**facts))]


def test_a_command_is_placed_in_the_folder_where_it_runs():
    npm = rule(commands=["npm install"])
    where = {"root": "/home/a/repo", "home": "/home/a", "folder": "web"}
    assert found(npm, "npm install", **where) == [("command", "web")]
    assert found(npm, "cd ~/repo/api && npm install", **where) == [("command", "api")]
    assert found(npm, "npm --prefix /home/a/other install", **where) == [("command", "../other")]


def test_a_scoped_command_is_refused_in_its_paths_or_above_its_edits():
    npm = rule(["web/"], ["npm install"])
    edited = {"web/a.js": 1}
    assert found(npm, "cd web && npm install")
    assert not found(npm, "npm install")
    assert found(npm, "npm install", edited=edited)
    assert not found(npm, "cd mobile && npm install", edited=edited)


def test_a_step_is_due_at_the_finish_for_files_changed_since_it_passed():
    lint = rule(["api/"], needs=["make lint"])
    edited = {"api/a.py": 1, "api/b.py": 3, "web/a.js": 4}
    finish = Action(is_finishing=True)
    assert found(lint, finish, edited=edited, ran={"make lint": 2}) == [("step", "api/b.py")]
    assert not found(lint, finish, edited=edited, ran={"make lint": 3})
    assert not found(lint, Action(), edited=edited)
    assert not found(rule(needs=["make lint"]), finish)
    assert found(rule(needs=["make lint"]), finish, edited={"a": 0})


def test_a_command_waits_for_its_step():
    push = rule(commands=["git push"], needs=["pytest"])
    assert found(push, "git push")
    assert not found(push, "pytest && git push")
    assert not found(push, "git push", edited={"a": 1}, ran={"pytest": 2})
    assert found(push, "git push", edited={"a": 3}, ran={"pytest": 2})


def test_a_line_that_is_allowed_is_an_exemption_and_no_violation():
    prints = rule(adds=["print("])
    action = Action(edits=[Addition("a.py", "", "print(1)\nprint(2)  # gitlearn:allow id\n")])
    assert [v.line for v in violations([prints], action, Facts())] == [1]
    assert [v.line for v in exemptions([prints], action, Facts())] == [2]


def test_a_file_that_moves_into_the_scope_is_all_new():
    prints = rule(["src/"], adds=["print("])
    for old_path, expected in (("src/b.py", []), ("scripts/a.py", [("text", "src/a.py")])):
        edit = Addition("src/a.py", "print(1)", "print(1)", old_path)
        assert found(prints, Action(edits=[edit])) == expected


@pytest.mark.parametrize(
    "readings",
    [["my-hub/merge_pr"], ["my/hub_merge_pr", "my_hub/merge_pr", "my_hub_merge/pr"], ["/merge_pr"]],
)
def test_a_tool_matches_however_the_host_spells_it(readings):
    for pattern in ("my-hub/merge_pr", "My-Hub/merge_*", "*/merge_pr"):
        assert found(rule(tools=[pattern]), Action(tools=readings)) == [("tool", "")]
    assert not found(rule(tools=["my-hub/merge"]), Action(tools=readings))
    assert not found(rule(tools=["gitlab/*"]), Action(tools=readings))


def test_a_branch_narrows_a_rule():
    protected = rule(["db/"], branches=["main", "release/*"])
    branches = ["main", "release/2", "maintenance", None]
    broken = [b for b in branches if found(protected, Action(changed=["db/a"]), branch=b)]
    assert broken == ["main", "release/2"]
