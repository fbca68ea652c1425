"""Real commits, through real pre-commit and the plain git hooks."""

import shutil
from pathlib import Path

import pytest
import yaml
from helpers import RULES, Repo, entry, rule_file

ROOT = Path(__file__).parents[2]
UNSURE = rule_file("old", RULES[0], confidence=0.1)
AGENT = {"bots/writer.agentuse": "---\nlearning:\n  file: ../docs/notes.md\n---\nWrite.\n"}


def commit(repo, files, code, **options):
    """Commit these files alone, and give what the hooks said."""
    repo.write(files)
    repo.git("add", "--", *files)
    result = repo.process("git", "commit", "-m", "Work", code=code, **options)
    return result.out + result.err


def trailers(repo):
    return repo.git("log", "-1", "--format=%(trailers:key=Learning-Id,valueonly)").split()


def test_installed_pre_commit_hooks_check_what_is_committed(repo):
    repo.cli("install", "pre-commit")
    repo.commit(UNSURE | AGENT | rule_file("aaaa", RULES[1]))
    repo.process("pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg")
    repo.write(rule_file("untracked", RULES[2]))

    refusal = commit(repo, {"docs/notes.md": entry("bbbb", RULES[1])}, code=1)
    commit(repo, {"docs/notes.md": entry("bbbb", RULES[2])}, code=0)
    everything = repo.process("pre-commit", "run", "--all-files", code=1).out

    assert "docs/notes.md:1: duplicate repeats aaaa" in refusal and "old.md" not in refusal
    assert trailers(repo) == ["bbbb"]
    assert "old.md:1: low-confidence" in everything


def test_this_repository_works_as_a_pre_commit_remote(repo, tmp_path, real_environment):
    source = Repo.create(tmp_path / "source")
    for name in ("gitlearn", "hooks"):
        shutil.copytree(ROOT / name, source.path / name)
    for name in (".gitignore", ".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source.path)
    ids = [hook["id"] for hook in yaml.safe_load(source.read(".pre-commit-hooks.yaml"))]
    remote = {"repo": str(source.path), "rev": source.commit(), "hooks": [{"id": i} for i in ids]}
    repo.commit({".pre-commit-config.yaml": yaml.safe_dump({"repos": [remote]})})
    cache = {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "PYTHONPATH": ""}
    for_pip = {k: v for k, v in real_environment.items() if k != "PATH" and k[:4] != "GIT_"}
    repo.process("pre-commit", "install")
    repo.process("pre-commit", "install-hooks", env=for_pip | cache)
    repeats = {"bot.learnings.md": "".join(entry(id, RULES[1], sess="r") for id in "abcd")}

    said = commit(repo, UNSURE | repeats, code=1, env=cache)

    assert [id for id in ids if f"hook id: {id}\n" not in said] == [
        "gitlearn-check",
        "gitlearn-trailers",
    ]
    assert all(f": {rule} " in said for rule in ("duplicate", "low-confidence", "run-cap"))
    packages = {path.name for path in (tmp_path / "cache").glob("**/site-packages/*")}
    assert "gitlearn" in packages and "litellm" not in packages


@pytest.fixture
def hooked(repo):
    repo.commit(UNSURE | rule_file("aaaa", RULES[1]))
    repo.cli("install", "git-hooks")
    return repo


def test_git_hooks_read_the_index_that_is_being_committed(hooked):
    hooked.write(rule_file("aaaa", RULES[1], confidence=0.2))

    refusal = hooked.process("git", "commit", "--all", "-m", "Work", code=1).err
    commit(hooked, rule_file("bbbb", RULES[2]), code=0)

    assert "aaaa.md:1: low-confidence" in refusal and "old.md" not in refusal
    assert trailers(hooked) == ["bbbb"]


def test_git_hooks_work_on_a_first_commit_and_in_a_linked_worktree(unborn, tmp_path):
    unborn.cli("install", "git-hooks")
    commit(unborn, rule_file("aaaa", RULES[1]), code=0)
    unborn.git("worktree", "add", "--quiet", tmp_path / "linked")

    refusal = commit(Repo(tmp_path / "linked"), rule_file("bbbb", RULES[1]), code=1)

    assert trailers(unborn) == ["aaaa"]
    assert "duplicate repeats aaaa" in refusal


SCISSORS = "# ------------------------ >8 ------------------------\n+diff\n"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Work", "Work\n\nLearning-Id: aaaa\n"),
        ("Work\n\n---\nMore\n", "Work\n\n---\nMore\n\nLearning-Id: aaaa\n"),
        ("Work\n\nAcked-by: Bob\n", "Work\n\nAcked-by: Bob\nLearning-Id: aaaa\n"),
        ("Work\n\nLearning-Id: aaaa\n", "Work\n\nLearning-Id: aaaa\n"),
        (f"Work\n{SCISSORS}", f"Work\n\nLearning-Id: aaaa\n{SCISSORS}"),
        (f"\n# Write a message\n{SCISSORS}", f"\n# Write a message\n{SCISSORS}"),
    ],
)
def test_a_trailer_goes_where_git_reads_it_and_never_into_an_empty_message(repo, message, expected):
    repo.write(rule_file("aaaa", RULES[0]) | {".git/MESSAGE": message})
    repo.git("add", ".")

    repo.cli("trailers", ".git/MESSAGE")

    assert repo.read(".git/MESSAGE") == expected


def test_a_merge_does_not_claim_the_rules_that_it_brings(repo):
    repo.git("branch", "feature")
    repo.commit(rule_file("aaaa", RULES[1]))
    repo.git("switch", "--quiet", "feature")
    repo.cli("install", "git-hooks")

    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "main")

    assert trailers(repo) == []
