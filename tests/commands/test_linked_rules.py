"""A line of AGENTS.md is enforced where it stands, for as long as it says the same."""

import json

import pytest
from helpers import rule_file

from gitlearn.adapters.rulefiles.matching import mark

LINE = "- Only use uv, never pip."
AGENTS = f"# Shop\n\n## Packages\n\n{LINE}\n- Never log a card number.\n"
BLOCK = ("--command", "pip install", "--enforce", "block", "--accept")


def hook(repo, name, session="s", **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(repo.path), **fields}
    return repo.cli("hook", "--host", "claude", input=json.dumps(event)).out


def refusal(repo, command="pip install x"):
    reply = hook(repo, "PreToolUse", tool_name="Bash", tool_input={"command": command})
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("permissionDecisionReason")


@pytest.fixture
def linked(repo):
    repo.commit({"AGENTS.md": AGENTS})
    [repo.rule] = repo.json("capture", "Only use uv, never pip.", *BLOCK)["accepted"]
    return repo


def test_a_refusal_cites_the_line_until_its_deletion_is_committed(linked):
    assert "AGENTS.md:5: Packages: Only use uv, never pip." in refusal(linked)
    assert linked.json("show", "AGENTS.md:5")["id"] == linked.rule

    linked.commit({"app.py": ""})
    assert "AGENTS.md:5" in refusal(linked)
    linked.write({"AGENTS.md": AGENTS.replace(LINE + "\n", "")})
    assert refusal(linked)
    linked.commit()

    assert refusal(linked) is None
    assert "never pip" not in linked.cli("context", "install a package with pip").out
    [warning] = linked.json("status")["warnings"]
    assert linked.rule in warning and "AGENTS.md no longer says it" in warning


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"AGENTS.md": "Intro.\n\n" + AGENTS}, "AGENTS.md:7"),
        ({"AGENTS.md": "\ufeff" + AGENTS.replace("\n", "\r\n")}, "AGENTS.md:5"),
        ({"AGENTS.md": AGENTS.replace("Packages", "Python tooling")}, "AGENTS.md:5"),
        ({"AGENTS.md": AGENTS.replace(LINE, "* Use only `uv`;\n  never use pip!")}, "AGENTS.md:5"),
        ({"AGENTS.md": AGENTS.replace(LINE, "- **IMPORTANT:** " + LINE[2:])}, "AGENTS.md:5"),
        ({"AGENTS.md": AGENTS.replace(LINE, LINE + " The lock file stays fresh.")}, "AGENTS.md:5"),
        ({"AGENTS.md": AGENTS.replace(LINE, "- Installing\n  " + LINE)}, "AGENTS.md:6"),
        ({"AGENTS.md": "@docs/py.md\n", "docs/py.md": LINE + "\n"}, "docs/py.md:1"),
    ],
)
def test_the_link_follows_its_line(linked, files, place):
    linked.commit(files)

    assert f"{place}: " in refusal(linked)
    assert linked.json("status")["warnings"] == []


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": AGENTS.replace(LINE, "- Only use pip, never uv.")},
        {"AGENTS.md": AGENTS.replace(LINE, LINE + " This no longer applies.")},
        {"AGENTS.md": AGENTS.replace(LINE, LINE + " For Docker images pip is fine.")},
        {"AGENTS.md": AGENTS.replace(LINE, LINE + "\n  - Except in Docker")},
        {"AGENTS.md": AGENTS.replace(LINE, f"<!-- {LINE} -->")},
        {"AGENTS.md": AGENTS.replace(LINE, f"```\n{LINE}\n```")},
        {"AGENTS.md": AGENTS.replace("Packages", "Only on Windows")},
        {"AGENTS.md": AGENTS.replace("Packages", "Deprecated")},
        {"AGENTS.md": "# Shop\n", "api/AGENTS.md": LINE + "\n"},
        {"AGENTS.md": None},
    ],
)
def test_a_line_that_says_something_else_is_not_enforced(linked, files):
    linked.commit(files)

    assert refusal(linked) is None
    assert linked.rule in linked.json("status")["warnings"][0]


@pytest.mark.parametrize("typed", ["AGENTS.md:3", "Run `pip install`"])
def test_a_heading_that_forbids_is_part_of_the_line(repo, typed):
    repo.commit({"AGENTS.md": "## Never\n\n- Run `pip install`\n"})
    repo.cli("capture", typed, *BLOCK)
    assert "AGENTS.md:3: Never: Run `pip install`" in refusal(repo)

    repo.commit({"AGENTS.md": "## Always\n\n- Run `pip install`\n"})

    assert refusal(repo) is None


def test_one_line_of_a_long_bullet_outlives_changes_to_the_others(repo):
    text = "- Packages\n  - Pin version {}.\n  - Never run `pip install`.\n  - Sort the list.\n"
    repo.commit({"AGENTS.md": text.format(1)})
    repo.cli("capture", "Never run `pip install`.", *BLOCK)

    repo.commit({"AGENTS.md": text.format(2)})

    assert "AGENTS.md:3: Never run `pip install`.\n" in refusal(repo)


def test_a_nested_line_is_enforced_only_in_its_folder(repo):
    repo.commit({"api/AGENTS.md": LINE + "\n"})
    [rule] = repo.json("capture", LINE[2:], *BLOCK)["proposed"]
    assert (rule["paths"], rule["ref"]) == (["api/**"], "api/AGENTS.md#L1")


def test_a_line_that_is_not_committed_yet_can_be_enforced(repo):
    repo.write({"AGENTS.md": AGENTS})
    repo.cli("capture", "AGENTS.md:5", *BLOCK)
    assert "AGENTS.md:5" in refusal(repo)

    repo.write({"AGENTS.md": "# Shop\n"})

    assert refusal(repo) is None


def test_an_edit_cannot_be_both_accepted_and_left_uncommitted(repo):
    repo.commit({"AGENTS.md": AGENTS})
    repo.cli("import", "--accept")
    assert "choose one" in repo.cli("capture", "AGENTS.md:5", *BLOCK, "--no-commit", code=2).err


def test_a_place_that_holds_no_rule_is_an_error(linked):
    assert "AGENTS.md:99 is not a line" in linked.cli("capture", "AGENTS.md:99", *BLOCK, code=2).err


def test_a_line_with_no_trigger_is_skipped_with_the_way_to_enforce_it(linked):
    [skipped] = linked.json("capture", "Never log a card number.")["skipped"]
    assert "AGENTS.md:6 already says it" in skipped["message"] and "--enforce" in skipped["message"]


def test_an_imported_line_gains_the_trigger_itself(repo):
    repo.commit({"AGENTS.md": AGENTS})
    ids = repo.json("import", "--accept")["accepted"]

    assert repo.json("capture", LINE[2:], *BLOCK)["accepted"] == ids[:1]
    assert "AGENTS.md:5" in refusal(repo)


def test_a_rule_that_contradicts_a_line_is_shown_beside_it(linked):
    result = linked.cli("capture", "Always log a card number.")
    assert 'conflicts with AGENTS.md:6 "Packages: Never log a card number."' in result.err


def older_imports(*texts):
    """As version 0.2.0 stored them: with `ref` and `of`, and no `link`."""
    files = {}
    for n, text in enumerate(texts):
        keys = {"ref": f"AGENTS.md#L{n + 5}", "of": mark(text)}
        if "pip" in text:
            keys |= {"command": "pip install", "enforce": "block"}
        files |= rule_file(f"aaaa000{n}", text, **keys)
    return files


OLDER = older_imports("Packages: Only use uv, never pip.", "Packages: Never log a card number.")


def test_a_rule_that_an_older_version_imported_is_linked(repo):
    repo.commit({"AGENTS.md": "\n" + AGENTS, **OLDER})
    assert "AGENTS.md:6" in refusal(repo)

    repo.commit({"AGENTS.md": AGENTS.replace(LINE + "\n", "")})

    assert refusal(repo) is None


def test_rules_that_were_moved_out_as_an_older_version_advised_stay_and_are_named(repo):
    repo.commit({"AGENTS.md": "# Shop\n", **OLDER})

    assert refusal(repo)
    assert "2 rules that came from AGENTS.md still apply" in repo.json("status")["warnings"][0]


@pytest.mark.parametrize("flags", [[], ["--path", "api/**", "--title", "Packages"]])
def test_a_graduated_rule_is_enforced_at_its_new_line(repo, flags):
    repo.commit({"api/a.py": ""})
    id = repo.learn("Add packages with uv.", *BLOCK[:-1], *flags)

    assert "stays enforced" in repo.cli("graduate", id).err
    repo.commit()

    assert "AGENTS.md:3: " in refusal(repo, "cd api && pip install x")
    repo.commit({"AGENTS.md": ""})
    assert refusal(repo, "cd api && pip install x") is None


def test_lint_names_a_rule_whose_line_is_changing_and_lets_the_commit_pass(linked):
    linked.git("tag", "before")
    linked.write({"AGENTS.md": AGENTS.replace(LINE, "- Only use pip, never uv."), "a.md": "A\n"})

    def named(*args):
        return [(each["rule"], each["id"]) for each in linked.json("lint", *args)]

    expected = [("outdated", linked.rule)]
    assert named() == named("AGENTS.md") == named("--base", "before") == expected
    assert named("--staged") == named("a.md") == []
    assert 'AGENTS.md:5 has changed, to "Packages: Only use pip' in linked.cli("lint").out
    linked.git("add", ".")
    assert named("--staged") == expected
    linked.commit()
    assert named("--base", "HEAD") == []


def test_lint_names_a_rule_that_contradicts_a_line(repo):
    repo.commit({"AGENTS.md": "- Always squash migrations.\n"})
    repo.commit(rule_file("aaaa1111", "Never squash migrations."))

    [found] = repo.json("lint")

    assert found["rule"] == "contradiction" and "AGENTS.md:1" in found["message"]


def test_check_drops_a_rule_whose_line_the_base_has_deleted(repo):
    repo.commit({"AGENTS.md": "- Never call `eval()`.\n"})
    repo.cli("capture", "AGENTS.md:1", "--adds", "eval(", "--enforce", "block", "--accept")
    repo.git("tag", "enforced")
    repo.commit({"AGENTS.md": "# Shop\n"})
    repo.git("tag", "lifted")
    repo.commit({"a.py": "eval(x)\n"})

    repo.cli("check", "--base", "enforced", code=1)
    repo.cli("check", "--base", "lifted")


def decision(repo, tool, **arguments):
    reply = json.loads(hook(repo, "PreToolUse", tool_name=tool, tool_input=arguments) or "{}")
    output = reply.get("hookSpecificOutput", {})
    return output.get("permissionDecision"), output.get("permissionDecisionReason", "")


@pytest.mark.parametrize(
    ("old", "new", "asks"),
    [
        (LINE, "", True),
        ("never pip.", "or pip.", True),
        ("never pip.", "never pip. This no longer applies.", True),
        ("Only use uv,", "Use only uv,", True),
        ("## Packages", "## Deprecated", True),
        ("## Packages", "## Python", False),
        ("card number", "password", False),
        ("# Shop", "# Shop\n\nWe sell tea.", False),
    ],
)
def test_an_agents_edit_of_an_enforced_line_needs_the_persons_yes(linked, old, new, asks):
    file = str(linked.path / "AGENTS.md")

    answer, why = decision(linked, "Edit", file_path=file, old_string=old, new_string=new)

    assert (answer == "ask", "AGENTS.md:5" in why) == (asks, asks)


def test_so_does_one_through_the_shell(linked):
    asking = ["sed -i /pip/d AGENTS.md", "rm AGENTS.md", "echo hi > AGENTS.md", "sed -i 5d *.md"]
    asking += ["git mv AGENTS.md old.md", "echo a > AGENTS.md; echo b >> AGENTS.md"]
    passing = ["cat AGENTS.md", "echo '- Use UTC.' >> AGENTS.md", "git restore AGENTS.md"]
    passing += ["echo '- Use UTC.' >> AGENTS.md; echo '- Be brief.' >> AGENTS.md"]

    answers = {line: decision(linked, "Bash", command=line)[0] for line in asking + passing}

    assert answers == dict.fromkeys(asking, "ask") | dict.fromkeys(passing)


def test_so_does_removing_the_import_of_its_file(repo):
    repo.commit({"CLAUDE.md": "@docs/py.md\n", "docs/py.md": AGENTS})
    repo.cli("capture", "docs/py.md:5", *BLOCK)

    answer, why = decision(repo, "Write", file_path=str(repo.path / "CLAUDE.md"), content="Hi\n")

    assert answer == "ask" and "docs/py.md:5" in why
