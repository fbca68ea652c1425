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
    for pattern in ("my-hub/merge_pr", "My-Hub/merge_*", "*/merge_pr", "mcp__my-hub__merge_pr"):
        assert found(rule(tools=[pattern]), Action(tools=readings)) == [("tool", "")]
    assert not found(rule(tools=["my-hub/merge"]), Action(tools=readings))
    assert not found(rule(tools=["gitlab/*"]), Action(tools=readings))


def test_a_branch_narrows_a_rule():
    protected = rule(["db/"], branches=["main", "release/*"])
    branches = ["main", "release/2", "maintenance", None]
    broken = [b for b in branches if found(protected, Action(changed=["db/a"]), branch=b)]
    assert broken == ["main", "release/2"]


PUSH = rule(commands=["git push"], needs=["pytest"])


@pytest.mark.parametrize(
    ("script", "is_refused"),
    [
        ("set -e\npytest\ngit push", False),
        ("if pytest; then git push; fi", False),
        ("pytest || exit 1; git push", False),
        ("pytest; if [ $? -eq 0 ]; then git push; fi", False),
        ("set -o pipefail; pytest | tee log && git push", False),
        ("sed -i s/a/b/ a.py && pytest && git push", False),
        ("pytest; git push", True),
        ("pytest 2>&1 | tail -5 && git push", True),
        ("pytest --version && git push", True),
        ("if pytest; then :; else git push; fi", True),
        ("(cd ../other && pytest) && git push", True),
        ("pytest && sed -i s/a/b/ a.py && git push", True),
    ],
)
def test_a_command_may_be_guarded_by_its_step_in_the_same_line(script, is_refused):
    assert bool(found(PUSH, script, edited={"b.py": 1})) == is_refused


@pytest.mark.parametrize(
    ("branch", "script", "is_refused"),
    [
        ("main", "git commit", True),
        ("main", "git switch -c x && git commit", False),
        ("main", "git checkout -b x 2>/dev/null || git checkout x; git commit", False),
        ("main", "git commit && git switch -c x", True),
        ("main", "git checkout a.py && git commit", True),
        ("main", "git -C ../other switch -c x && git commit", True),
        ("main", "git worktree add -b x .trees/x && cd .trees/x && git commit", False),
        ("main", "cd .trees/side/api && git commit", False),
        ("main", "cd ../other && git commit", False),
        ("x", "git checkout main && git pull && git commit", True),
        ("x", "git -C ../first commit", True),
    ],
)
def test_the_branch_is_the_one_that_the_command_would_run_on(branch, script, is_refused):
    commit = rule(commands=["git commit"], branches=["main"])
    worktrees = {".trees/side": "side", "../first": "main"}
    assert bool(found(commit, script, branch=branch, worktrees=worktrees)) == is_refused


def test_a_push_that_names_no_branch_goes_to_the_present_one():
    push = rule(commands=["git push origin main"])
    same = ["git push", "git push -u origin HEAD", "git push origin", "git push origin +main"]
    other = ["git push --tags", "git push fork", "git push -n", "git switch -c x && git push"]
    assert [line for line in same + other if found(push, line, branch="main")] == same
    assert not found(push, "git push", branch="x")
    assert found(rule(commands=["git push --force origin main"]), "git push -f", branch="main")


@pytest.mark.parametrize(
    ("branch", "script", "is_refused"),
    [
        ("main", "git push", True),
        ("main", "git push -u origin HEAD", True),
        ("main", 'git push origin "$BRANCH"', True),
        ("main", "git push origin $(git branch --show-current)", True),
        ("main", "git push origin x", False),
        ("main", "git push origin HEAD:x", False),
        ("main", "git push origin --delete x", False),
        ("main", "git push --tags", False),
        ("main", "git push origin v1.0", False),
        ("x", "git push", False),
        ("x", "git push origin main", True),
        ("x", "git push origin +x:refs/heads/main", True),
        (None, "git push origin HEAD:main", True),
    ],
)
def test_the_branch_of_a_push_is_the_one_that_it_changes(branch, script, is_refused):
    push = rule(commands=["git push"], branches=["main"])
    assert bool(found(push, script, branch=branch)) == is_refused


@pytest.mark.parametrize("command", ["git push origin main", "git push --tags"])
def test_a_rule_that_says_what_is_pushed_holds_on_the_present_branch(command):
    push = rule(commands=[command], branches=["try/*"])
    assert found(push, command, branch="try/a")
    assert not found(push, command, branch="main")


def test_a_shell_write_to_a_protected_path_is_a_violation():
    protected = rule(["db/migrations/", ".env"])
    refused = ["cat >db/migrations/1.sql", "cd db && rm -r migrations", "rm -rf db", "echo >>.env"]
    refused += ["cp a db/migrations", "git checkout -- .env"]
    passed = ["cp .env .env.old", "cat .env >/tmp/a", "cd /tmp && touch .env", "rm -rf dbx"]
    assert [line for line in refused + passed if found(protected, line)] == refused
    assert not found(protected, "git checkout -- .env", edited={".env": 1})


def test_a_cache_in_a_protected_folder_is_not_protected_unless_the_rule_names_it():
    protected = rule(["gen/"])
    assert not found(protected, "rm -rf gen/__pycache__ gen/a/.DS_Store")
    assert not found(protected, Action(changed=["gen/__pycache__/a.pyc"]))
    assert found(protected, "rm -rf gen/__pycache__ gen/a.py") == [("path", "gen/a.py")]
    assert found(rule([".mypy_cache/"]), "rm -rf .mypy_cache")


def test_a_line_past_the_limits_is_refused_by_the_rules_whose_words_it_holds():
    deep = "echo " + "$(" * 60 + "pip install x" + ")" * 60
    assert found(rule(commands=["pip install"]), deep) == [("limit", "")]
    assert found(rule(commands=["pip install"]), f"pip install y; {deep}") == [("command", ".")]
    assert not found(rule(commands=["npm install"]), deep)


def test_a_command_after_a_large_heredoc_is_found():
    script = "cat >data <<E\n" + "some text\n" * 30_000 + "E\npip install x"
    assert found(rule(commands=["pip install"]), script) == [("command", ".")]
