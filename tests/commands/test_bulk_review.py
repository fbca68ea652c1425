"""From rule files to accepted rules in one editor session."""

import json
import shlex
import sys

import pytest
from helpers import RULES, rule_file
from teamwork import states

from gitlearn.adapters.rulefiles import read_rules

BULLETS = "".join(f"- {rule}\n" for rule in RULES[:4])


@pytest.fixture
def edit(tmp_path, monkeypatch):
    def script(*expressions):
        """The editor makes each `text` into the next expression, and logs what it was shown."""
        code = (
            f"import pathlib, re, sys; log = pathlib.Path({str(tmp_path)!r}); "
            "file = pathlib.Path(sys.argv[1]); text = file.read_text(); n = "
            "len(list(log.glob('shown*'))); "
            f"(log / f'shown{{n}}').write_text(text); file.write_text(eval({expressions!r}[n]))"
        )
        monkeypatch.setenv("GIT_EDITOR", shlex.join([sys.executable, "-c", code]))
        return lambda n: (tmp_path / f"shown{n}").read_text()

    return script


KEEP_ALL = "text.replace('\\nskip ', '\\nkeep ')"


def bodies(repo, *args):
    return {rule["body"]: rule["paths"] for rule in repo.json("import", *args)["proposed"]}


def test_200_rules_are_imported_and_reviewed_in_one_commit_and_lint_clean(repo, edit):
    lines = [
        f"- Always check the w{n % 9} limit of job{n} before step{n % 7} runs.\n"
        for n in range(200)
    ]
    repo.commit({"AGENTS.md": "## Jobs\n" + "".join(lines)})
    assert "review --edit" in repo.cli("import").err
    shown = edit(
        KEEP_ALL + ".replace('\\nkeep ', '\\nCore ', 1).replace('\\nkeep ', '\\r\\nd ', 1)"
    )
    before = repo.git("rev-parse", "HEAD")
    assert "Accepted 199 changes" in repo.cli("review", "--edit").out
    assert "\n# AGENTS.md: Jobs\nskip " in shown(0) and repo.git("rev-parse", "HEAD^") == before
    assert (repo.json("status")["core"], repo.ids("review"), repo.findings()) == (1, [], [])
    assert repo.json("import")["proposed"] == []


def test_a_mistake_reopens_the_list_and_an_unmended_one_loses_nothing(repo, edit):
    repo.commit(rule_file("old", "Never run the linter before pushing.") | {"AGENTS.md": BULLETS})
    repo.cli("import")
    fix = "re.sub('keep( .*linter)', r'drop\\1', text)"
    shown = edit(
        KEEP_ALL + ".replace('\\nkeep', '\\nkepe', 1)", "text", "text.replace('kepe', 'keep')", fix
    )
    repo.cli("review", "--edit", code=1)
    assert "# ERROR: 'kepe' is no verb" in shown(1) and repo.ids() == ["old"]
    repo.cli("review", "--edit")
    assert "# ERROR: conflicts with old" in shown(3) and len(repo.ids()) == 4


def test_an_enforcement_that_nobody_typed_needs_reading_and_the_rest_go_in_one_pr(team, edit):
    ada = team.clone("ada")
    plain, enforced = (
        ada.propose(RULES[0], "--command", "y", "--enforce", "once"),
        ada.propose(RULES[1], "--command", "x", "--enforce", "once", "--source", "auto"),
    )
    edit(KEEP_ALL)
    assert f"{enforced} stays pending" in ada.cli("review", "--edit").err
    assert states(ada) == {plain: "sent", enforced: "pending"}
    assert "1 change that you skipped in review" in ada.cli("pr").err


def test_verdicts_on_a_whole_proposal(repo):
    repo.commit(
        {"AGENTS.md": BULLETS, "CLAUDE.md": f"- {RULES[5]}\n", "GEMINI.md": f"- {RULES[6]}\n"}
    )
    first, second, _ = repo.json("import")["proposals"]
    assert len(repo.json("accept", "--proposal", first)["accepted"]) == 4
    assert len(repo.json("reject", "--proposal", second)["rejected"]) == 1
    assert len(repo.json("reject", "--all")["rejected"]) == 1


def test_bare_import_finds_each_tools_files_and_only_mentions_private_ones(repo):
    kiro = f'---\ninclusion: fileMatch\nfileMatchPattern: "**/*.go"\n---\n- {RULES[2]}\n'
    rabbit = f"reviews:\n  path_instructions:\n    - path: api/**\n      instructions: {RULES[3]}\n"
    record = {"type": "convention", "content": RULES[4], "files": ["src/a.ts"]}
    repo.commit(
        {
            "web/CLAUDE.md": "See @docs/style.md and @me.local.md\n",
            "web/docs/style.md": f"- {RULES[0]}\n",
            "web/me.local.md": "- Be brief.\n",
            "api/.cursorrules": f"- {RULES[0]}\n- {RULES[1]}\n",
            ".kiro/steering/go.md": kiro,
            ".coderabbit.yaml": rabbit,
            ".mulch/expertise/a.jsonl": json.dumps(record),
            "CLAUDE.local.md": "- Call me Ada.\n",
            "node_modules/x/AGENTS.md": "- Not ours.\n",
        }
    )
    assert "gitlearn import --personal CLAUDE.local.md" in repo.cli("import", "--dry-run").err
    assert bodies(repo, "api", "--dry-run").keys() == set(RULES[:2])
    scopes = [["api/**", "web/**"], ["api/**"], ["**/*.go"], ["api/**"], ["src/a.ts"]]
    assert bodies(repo) == dict(zip(RULES, scopes, strict=False))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "DO\n- Test it\nDO NOT\n- Push to main\n\nUse uv.",
            ["DO: Test it", "DO NOT: Push to main", "Use uv."],
        ),
        (
            "## ❌\n### Release branches\n- Commit builds",
            ["❌ Do not: Release branches: Commit builds"],
        ),
        ("<never>\n- Commit builds\n</never>\n- Use uv", ["Never: Commit builds", "Use uv"]),
        ("Avoid the following.\n- Commit builds", ["Avoid the following: Commit builds"]),
        ("## Optional\n### Slow checks\n- Run fuzzers", ["Optional / Slow checks: Run fuzzers"]),
        (
            "Use the logger.\n\nException: scripts may print.",
            ["Use the logger.\n\nException: scripts may print."],
        ),
        ("- Always tag so:\n```\nv1\n```", ["Always tag so:\n\n```\nv1\n```"]),
        (
            "Use just.\n\nDo:\n```\na\n```\nDon't:\n```\nb\n```",
            ["Use just.\n\nDo:\n\n```\na\n```\n\nDon't:\n\n```\nb\n```"],
        ),
        ("- [Your rule goes here]\n- **Name**: TODO", []),
    ],
)
def test_no_rule_is_reversed_tightened_or_orphaned(text, expected):
    assert [draft.body for draft in read_rules("AGENTS.md", text).drafts] == expected


def test_a_changed_source_gives_edits_and_leaves_a_reviewers_wording_alone(repo):
    repo.commit({"AGENTS.md": BULLETS})
    ids = repo.json("import", "--accept")["accepted"]
    repo.cli("edit", ids[1], "Run the linter before you push.", "--accept")
    repo.commit({"AGENTS.md": BULLETS.replace("UTC", "TAI")})
    result = repo.json("import")
    assert (result["edited"], len(result["proposed"])) == (ids[:1], 1)
    assert repo.json("import")["proposed"] == []


def test_a_model_judges_completes_and_triggers_but_cannot_reverse(repo, monkeypatch):
    text = "- Be good.\n- Never edit them.\n- Never skip hooks.\n\nThe API is slow on Mondays.\n"
    repo.commit({"AGENTS.md": text, "gen/a.py": ""})
    answers = [
        {"n": 1, "rule": False, "why": "generic"},
        {"n": 2, "rule": True, "body": "Never edit generated files.", "paths": ["gen/"]},
        {"n": 3, "rule": True, "body": "Skip hooks.", "core": True},
        {"n": 4, "rule": True},
    ]
    monkeypatch.setenv(
        "GITLEARN_MODEL_COMMAND", shlex.join(["echo", json.dumps({"passages": answers})])
    )
    result = repo.json("import")
    assert [(rule["body"], rule["paths"]) for rule in result["proposed"]] == [
        ("Never edit generated files.", ["gen/"]),
        ("Never skip hooks.", []),
        ("The API is slow on Mondays.", []),
    ]
    assert [row["message"] for row in result["skipped"]] == ["AGENTS.md:1: generic, says echo"]
    assert result["core"] == [result["proposed"][1]["id"]]
    assert repo.json("review")[0]["evidence"] == "AGENTS.md#L2: Never edit them."


def test_help_lists_the_everyday_commands_and_says_where_the_rest_are(repo):
    everyday = repo.cli("--help").out.partition("Everyday:\n")[2]
    assert len(everyday.partition("\n\n")[0].splitlines()) <= 12 and "--help-all" in everyday
    assert "merge-driver" in repo.cli("--help-all").out
