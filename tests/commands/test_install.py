import json
import os
import shutil
import sys

import pytest
import yaml
from helpers import CONFIG, Repo
from pre_commit.clientlib import load_config
from sessions import event
from terminal import in_terminal

from gitlearn.adapters.templates import template
from gitlearn.workflows.install.targets import TARGETS

PRE_COMMIT = ".pre-commit-config.yaml"
LINT_WORKFLOW = ".github/workflows/gitlearn-lint.yml"
THEIRS = {
    ".claude/settings.json": '{\n\t"model": "opus",\n\t"env": {"A": "é"}\n}\n',
    ".mcp.json": '{\r\n  "mcpServers": {\r\n    "db": {"command": "db"}\r\n  }\r\n}\r\n',
    ".codex/config.toml": '# Ours\nmodel = "o3"\n',
    ".gitattributes": "*.png binary\n",
    ".prettierignore": "dist/\r\n",
    PRE_COMMIT: "repos: []\n",
}
META = "repo: meta\n{0}hooks:\n{0}- id: identity\n"
FLUSH, INDENTED = "- " + META.format("  "), "    -   " + META.format(" " * 8)
LAYOUTS = {
    "flush": f"repos:\n{FLUSH}",
    "indented, with keys after it": f"repos:\n{INDENTED}\n# Why\nfail_fast: true\n",
    "document start and comments": f"---\n# Top\nrepos:\n# - old\n{FLUSH}  # - id: other\n",
    "windows": "\ufeff" + f"repos:\n{FLUSH}".replace("\n", "\r\n"),
    "comment after the dash": "repos:\n- # well-known\n  " + META.format("  "),
    "alias": "repos:\n- repo: meta\n  hooks: &a\n  - id: identity\n- repo: meta\n  hooks: *a\n",
    "block text last": f"repos:\n{FLUSH}    exclude: |\n      ^a$\n\n      ^b$\nfail_fast: true\n",
    "ours commented out": f"repos:\n{FLUSH}# - id: gitlearn-lint\n",
    "empty list": "fail_fast: true\nrepos: []\n",
}


def test_init_connects_what_it_detects_and_keeps_what_was_there(repo):
    repo.commit(THEIRS)
    repo.git("remote", "add", "origin", "git@github.com:acme/app.git")

    result = repo.cli("init", "--workflow", "team")

    assert "Detected: claude, codex, pre-commit, prettier, github." in result.err
    assert result.err.splitlines()[-1].startswith("Next: Commit these files and get")
    assert repo.read(CONFIG) == "workflow: pull-request\nrefresh_minutes: 30\n"
    assert "fetch the team's rules in the background" in result.err
    assert json.loads(repo.read(".claude/settings.json")).keys() == {"model", "env", "hooks"}
    assert json.loads(repo.read(".mcp.json"))["mcpServers"].keys() == {"db", "gitlearn"}
    assert "*.learnings.md\r\n" in repo.read(".prettierignore")
    assert "gitlearn lint" in repo.read(LINT_WORKFLOW)


@pytest.mark.parametrize("command", [["init", "--yes"], ["install", *TARGETS]])
def test_a_dry_run_and_a_second_run_change_nothing(repo, command):
    repo.commit(THEIRS)
    untouched = repo.state(), repo.read(".git/config")

    planned = repo.json(*command, "--dry-run")["changes"]
    assert (repo.state(), repo.read(".git/config")) == untouched

    assert repo.json(*command)["changes"] == planned != []
    assert repo.json(*command)["changes"] == []


@pytest.mark.parametrize("files", [{}, THEIRS], ids=["bare", "configured"])
def test_remove_restores_every_byte(repo, files):
    repo.commit(files)
    before = repo.state(), repo.read(".git/config")
    repo.cli("install", *TARGETS)

    repo.cli("install", "--remove")

    assert (repo.state(), repo.read(".git/config")) == before
    assert not (repo.path / ".git/hooks/pre-commit").exists()


def test_remove_leaves_a_global_merge_driver_alone(repo):
    repo.git("config", "--global", "merge.gitlearn.driver", "mine")

    assert repo.json("install", "--remove")["changes"] == []


def test_changing_the_workflow_keeps_the_config_and_repeats_no_advice(repo):
    repo.commit({CONFIG: "budget: 900\r\nworkflow: local # ours\r\n", "CLAUDE.md": "Hello\n"})
    repo.cli("init", "--yes")

    result = repo.cli("init", "--workflow", "pull-request")

    assert (
        repo.read(CONFIG)
        == "budget: 900\r\nworkflow: pull-request # ours\r\nrefresh_minutes: 30\r\n"
    )
    assert "Restart" not in result.err


def test_one_broken_settings_file_stops_all_writing(repo):
    repo.commit({"CLAUDE.md": "Hello\n", ".mcp.json": '{"mcpServers": '})
    before = repo.state()

    assert ".mcp.json" in repo.cli("init", "--yes", code=1).err
    assert repo.state() == before


def test_init_needs_a_terminal_or_an_answer_but_no_commit(unborn):
    assert "--yes" in unborn.cli("init", code=2).err
    assert "No agent was detected" in unborn.cli("init", "--yes").err


def test_init_asks_about_the_workflow_where_there_is_a_remote(repo):
    repo.git("remote", "add", "origin", "git@example.com:acme/app.git")
    in_terminal(repo, "init", "team\n")
    assert "workflow: pull-request" in repo.read(CONFIG)


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_hooks_join_and_leave_a_pre_commit_config_of_any_layout(repo, text):
    repo.write({PRE_COMMIT: text})

    repo.cli("install", "pre-commit")
    *_, ours = load_config(str(repo.path / PRE_COMMIT))["repos"]
    others = yaml.safe_load(repo.read(PRE_COMMIT))["repos"][:-1]
    repo.cli("install", "pre-commit", "--remove")

    assert ours["hooks"][0]["id"] == "gitlearn-lint"
    assert others == yaml.safe_load(text)["repos"]
    assert repo.read(PRE_COMMIT) == text


def test_hooks_join_a_list_in_flow_style(repo):
    repo.write({PRE_COMMIT: "repos: [{repo: meta, hooks: [{id: identity}]}]"})

    repo.cli("install", "pre-commit")

    repos = load_config(str(repo.path / PRE_COMMIT))["repos"]
    assert [each["repo"] for each in repos] == ["local", "meta"]


@pytest.mark.parametrize("text", ["repos: [", "- repo: meta\n", "{repos: [], fail_fast: true}\n"])
def test_a_pre_commit_config_that_cannot_be_edited_is_left_as_it_is(repo, text):
    repo.write({PRE_COMMIT: text})

    assert PRE_COMMIT in repo.cli("install", "pre-commit", code=1).err
    assert repo.read(PRE_COMMIT) == text


def test_source_changes_only_that_line_of_an_edited_workflow(repo):
    repo.cli("install", "github")
    repo.write({LINT_WORKFLOW: repo.read(LINT_WORKFLOW) + "# Ours\n"})

    repo.cli("install", "github", "--source", "./tools/gitlearn")

    assert 'GITLEARN_SOURCE: "./tools/gitlearn"\n' in repo.read(LINT_WORKFLOW)
    assert repo.read(LINT_WORKFLOW).endswith("# Ours\n")


def test_bash_completes_commands_flags_and_ids(repo):
    accepted, waiting = repo.learn("Quote shell variables."), repo.propose("Use UTC.")
    script = f"""
        eval "$(gitlearn completion bash)"
        offer() {{
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
            _gitlearn_completion gitlearn
            echo "${{COMPREPLY[*]}}"
        }}
        offer gitlearn cap
        offer gitlearn capture --trans
        offer gitlearn accept ''
        offer gitlearn retire {accepted[:3]}
    """

    offered = repo.process("bash", "-c", script).out.splitlines()

    assert offered == ["capture", "--transcript", waiting, accepted]


@pytest.mark.parametrize(("pattern", "warns"), [(r"^\.", True), ("^vendor/", False)])
def test_an_exclude_that_hides_the_rules_is_named(repo, pattern, warns):
    repo.commit({".pre-commit-config.yaml": f"exclude: {pattern}\nrepos: []\n"})

    assert ("hides .gitlearn/" in repo.cli("install", "pre-commit").err) == warns


def test_a_file_that_git_ignores_is_pointed_out(repo):
    repo.commit({".gitignore": ".claude/\n", "CLAUDE.md": "Hello\n"})
    assert ".claude/settings.json is ignored by git, so teammates" in repo.cli("init", "--yes").err


def test_claudes_private_settings_cover_subdirectories_and_stay_untracked(repo):
    repo.cli("install", "claude")
    assert repo.read(".claude/settings.local.json") == repo.read(".claude/settings.json")
    assert "local" not in repo.git("status", "--short", "--untracked-files=all")


def test_installing_again_updates_old_lines_and_keeps_their_flags(repo):
    line = "if command -v gitlearn >/dev/null 2>&1; then gitlearn hook --host codex --agent a; fi"
    old = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": line}]}]}}
    repo.commit({".codex/hooks.json": json.dumps(old)})
    assert "outdated: run `gitlearn install codex`" in repo.cli("status").out
    repo.cli("install", "codex")
    hooks = json.loads(repo.read(".codex/hooks.json"))["hooks"]
    for name in ("UserPromptSubmit", "PreToolUse"):
        [group] = hooks[name]
        assert group["hooks"][0]["command"] == "gitlearn hook --host codex --agent a --v2; exit 0"
    assert "never fired here. Restart Codex, trust" in repo.cli("status").out
    repo.cli("hook", "--host", "codex", input=event(repo, "SessionStart"))
    assert repo.json("status")["hosts"][0]["advice"] is None


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "cursor", "opencode"])
def test_user_hooks_need_no_repository_and_can_be_removed(host):
    home = Repo(os.environ["HOME"])
    [edit] = home.json("install", host, "--user")["changes"]
    assert edit["path"].startswith(str(home.path)) and "--user" in edit["after"]
    assert not os.access(edit["path"], os.X_OK)
    home.cli("install", "--user", "--remove")
    assert not os.path.exists(edit["path"])


def test_a_teammate_without_gitlearn_can_commit_even_after_an_earlier_install(repo, tmp_path):
    repo.commit({PRE_COMMIT: "repos:\n" + template("pre-commit-config.yaml")})
    repo.cli("install", "pre-commit")
    repo.git("add", "--all")
    (tmp_path / "git").symlink_to(shutil.which("git"))

    said = repo.process(sys.executable, "-m", "pre_commit", "run", env={"PATH": str(tmp_path)}).out

    assert "gitlearn is not installed, so nothing was checked." in said


def test_a_file_where_a_folder_must_be_stops_all_writing(repo):
    repo.commit({".codex": "", "CLAUDE.md": "Hello\n"})
    before = repo.state()
    assert ".codex is a file" in repo.cli("init", "--yes", code=1).err
    assert repo.state() == before


def test_a_write_that_fails_takes_back_those_before_it(repo):
    # The temporary file beside the last one cannot be made.
    repo.commit(THEIRS | {"..mcp.json.gitlearn-tmp/blocked": ""})
    before = repo.state()
    repo.cli("install", "claude", code=1)
    assert repo.state() == before


@pytest.mark.parametrize("command", [("install", "claude"), ("init", "--yes")])
def test_without_the_mcp_extra_the_server_is_left_out_until_it_is_added(repo, monkeypatch, command):
    repo.commit({"CLAUDE.md": "# Notes\n"})
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "mcp", None)
        said = repo.cli(*command).err
        assert "gitlearn[mcp] @ git+URL" in said and "then `gitlearn install claude`" in said
        assert "gitlearn server" not in said + repo.cli("status").out
    assert "gitlearn hook" in repo.read(".claude/settings.json")
    assert not (repo.path / ".mcp.json").exists()
    assert "gitlearn server" not in repo.cli("status").out

    assert "Approve the gitlearn server" in repo.cli("install", "claude").err
    assert "Approve the gitlearn server" in repo.cli("status").out


def test_without_the_mcp_extra_a_teammates_server_stays_and_can_be_removed(repo, monkeypatch):
    repo.cli("install", "claude")
    monkeypatch.setitem(sys.modules, "mcp", None)
    repo.cli("install", "claude")
    assert "gitlearn" in repo.read(".mcp.json")
    repo.cli("install", "claude", "--remove")
    assert not (repo.path / ".mcp.json").exists()


def test_a_server_entry_stays_until_the_last_host_that_reads_it_is_removed(repo):
    repo.cli("install", "claude", "copilot")
    repo.cli("install", "--remove", "copilot")
    assert "gitlearn" in repo.read(".mcp.json")
    repo.cli("install", "copilot")
    repo.cli("install", "--remove", "claude", "copilot")
    assert not (repo.path / ".mcp.json").exists()


def test_removing_the_whole_pre_commit_config_says_to_uninstall_its_hooks(repo):
    repo.cli("install", "pre-commit")
    assert "pre-commit uninstall" in repo.cli("install", "--remove", "pre-commit").err
