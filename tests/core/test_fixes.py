import pytest

from gitlearn.core.detect.command_fixes import error_fixes
from gitlearn.core.transcript import WINDOW, Turn

ERROR = "ModuleNotFoundError: No module named 'app'"


def fixes(old, new, between=(), error=ERROR, output="ok"):
    failure = Turn("tool", f"Exit code 1\nstarting\n{error}", "old", old, "Bash", failed=True)
    return error_fixes([failure, *between, Turn("tool", output, "new", new, "Bash")])


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ("pytest", "uv run pytest", "Run pytest with uv run"),
        ("pytest -q", "python -m pytest -q", "Run pytest with python -m"),
        ("pytest", "PYTHONPATH=src pytest", "Set PYTHONPATH for pytest"),
        ("cd a && make 2>&1 | tail -5", "cd a && export CC=clang && make", "Set CC for make"),
        ("pytest", ". .venv/bin/activate && pytest", "Run . .venv/bin/activate before pytest"),
        ("cargo build", "cargo build --features tls", "Pass --features to cargo build"),
        ("python3 up.py", "python3 up.py --site a", "Pass --site to python3 up.py"),
        ("npm install", "pnpm install", "Use pnpm install, not npm install"),
        ("pip install rich", "uv add rich", "Use uv add, not pip install"),
        ("python app.py", "python3 app.py", "Use python3, not python"),
        ("docker-compose up", "docker compose up", "Use docker compose, not docker-compose up"),
        ("pytest", ".venv/bin/pytest", "Use .venv/bin/pytest, not pytest"),
    ],
)
def test_a_plain_change_is_a_fix(old, new, title):
    assert [draft.title for _, draft in fixes(old, new)] == [title]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pytest", "pytest"),
        ("pytest", "pytest tests/test_a.py"),
        ("pytest", "pytest -k fast"),
        ("pytest", "pytest --ignore=tests/slow"),
        ("go test ./...", "go test -run TestA ./..."),
        ("pytest", "pytest --version"),
        ("pyhton app.py", "python app.py"),
        ("git psuh", "git push"),
        ("python a.py", "python b.py"),
        ("scripts/run.sh", "bin/run.sh"),
        ("grep x src", "grep -r x src"),
        ("make", "make || true"),
        ("make", "echo make"),
        ("git commit -m x", "git commit --no-verify -m x"),
        ("git commit -m x", "git commit -n -m x"),
        ("git commit -m x", "SKIP=lint git commit -m x"),
        ("git push", "git push --force-with-lease"),
        ("rm build", "rm -rf build"),
        ("make install", "sudo make install"),
        ("./deploy", "API_TOKEN=abc ./deploy"),
        ("pytest", "pip install app && pytest"),
        ("cd a && pytest", "cd b && uv run pytest"),
        ("make 'open", "make 'open --flag"),
    ],
)
def test_other_changes_teach_nothing(old, new):
    assert fixes(old, new) == []


def test_the_draft_names_both_commands_and_quotes_the_error():
    [(turn, draft)] = fixes("pytest", "uv run pytest", error="sh: pytest: command not found")
    assert turn.key == "new"
    assert draft.body == (
        "Run `uv run pytest` instead of `pytest`, which fails with `sh: pytest: command not found`."
    )
    assert (draft.source, draft.category, draft.confidence) == ("auto", "error-fix", 0.8)
    assert draft.evidence == "sh: pytest: command not found"


def test_an_error_that_names_the_change_raises_confidence():
    [(_, draft)] = fixes("make", "JAVA_HOME=/opt/jdk make", error="error: JAVA_HOME is not set")
    assert draft.confidence == 0.85


@pytest.mark.parametrize(
    ("between", "count"),
    [
        ([Turn("tool", "", "k", tool="Read"), Turn("tool", "", "k", "ls | head")], 1),
        ([Turn("tool", ERROR, "k", "pytest", failed=True)], 1),
        ([Turn("tool", "", "k", tool="Edit")], 0),
        ([Turn("tool", "", "k", "echo x > conftest.py")], 0),
        ([Turn("tool", "", "k", "uv sync")], 0),
        ([Turn("person", "I fixed it.", "k")], 0),
        ([Turn("agent", "Thinking.", "k")] * WINDOW, 0),
    ],
)
def test_nothing_else_may_explain_the_success(between, count):
    assert len(fixes("pytest", "uv run pytest", between)) == count


@pytest.mark.parametrize("error", ["error: connection timed out", "FAILED a.py - assert 1 == 2"])
def test_luck_is_not_a_fix(error):
    assert fixes("pytest", "uv run pytest", error=error) == []


def test_a_pipe_can_hide_a_second_failure():
    assert fixes("pytest", "uv run pytest | tail", output=ERROR) == []


@pytest.mark.parametrize(
    ("old", "flag"),
    [
        ("npx prisma db push", "--accept-data-loss"),
        ("terraform apply", "-lock=false"),
        ("gsutil rm gs://logs", "-r"),
    ],
)
def test_getting_past_a_safeguard_is_not_a_fix(old, flag):
    assert fixes(old, f"{old} {flag}") == []
