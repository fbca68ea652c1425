import random
import shutil
import subprocess

import pytest

from gitlearn.core.triggers import patterns, shell, shell_files, steps

STATUSES = {
    "shown": [
        "make test",
        "cd api && make test 2>&1 && echo ok",
        "make lint; make -j4 test",
        "set -o pipefail; cd api && make test 2>&1 | tail -5",
        "set -euo pipefail\nmake test | tee log\necho done",
        "bash -o pipefail -c 'make test | tail'",
        "make test || exit 1; echo ok",
        "make test || { echo failed; exit 1; }",
        "make test >log 2>&1; status=$?; tail log; exit $status",
        "make test | tail; exit ${PIPESTATUS[0]}",
        "if ! make test; then exit 1; fi",
        "out=$(make test) && echo ok",
        "make lint 2>&1 | tail -3 && timeout 60 make test",
        "cat >a.py <<E && make test\nx\nE",
    ],
    "piped": ["make test 2>&1 | tail", "cd a && make test 2>&1 | tail && ls", "(make test) | cat"],
    "hidden": [
        "make test || true",
        "make test; echo $?",
        "make test && echo ok || echo failed",
        "make test | tail; ls",
        "! make test",
        "echo $(make test)",
        "set -e; make test && echo ok; ls",
        "set -o pipefail; sh -c 'make test | tail'",
        "if make test; then echo ok; fi",
    ],
    "skippable": [
        "test -f done || make test",
        "if [ -f Makefile ]; then make test; else echo none; fi",
        "for d in $dirs; do make test; done",
        "check() { make test; }",
        "case $x in a) make test;; esac",
    ],
    "background": [
        "make test &",
        "nohup make test >log 2>&1 & sleep 1",
        "docker run -d i make test",
    ],
}


@pytest.mark.parametrize(("status", "scripts"), STATUSES.items())
def test_what_a_lines_status_says_of_a_step(status, scripts):
    found = {
        script: [run.status for run in steps.runs(["make test"], script)] for script in scripts
    }
    assert found == {script: [status] for script in scripts}


def random_line(rng, names, depth=0):
    def part():
        return random_line(rng, names, depth + 1)

    if depth > 2 or rng.random() < 0.2:
        names.append(f"c{len(names)}")
        return names[-1] + rng.choice(["", "", " 2>&1", " >/dev/null"])
    shapes = ["{} && {}", "{} || {}", "{} | {}", "{{ {}; {}; }}", "( {} )", "{{ {} || exit 1; }}"]
    shape = rng.choice(
        [*shapes, "if {}; then {}; fi", "if {}; then {}; else {}; fi", "( ! ( {} ) )"]
    )
    return shape.format(*(part() for _ in range(shape.count("{}"))))


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_what_is_held_to_be_sure_is_so_in_bash(tmp_path):
    rng = random.Random(1)
    claims = 0
    for number in range(150):
        names = []
        line = rng.choice(["", "set -e; ", "set -o pipefail; "]) + random_line(rng, names)
        codes = {name: int(rng.random() < 0.3) for name in names}
        log = tmp_path / str(number)
        log.touch()
        functions = "".join(
            f"{n}() {{ echo {n} >>{log}; return {c}; }}; " for n, c in codes.items()
        )
        passed = subprocess.run(["bash", "-c", functions + line], check=False).returncode == 0
        ran = log.read_text().split()
        script = shell.read(line)
        known = script.outcome.passed if passed else script.outcome.failed
        steps_run = [command for command in script.commands if command.line in codes]
        assert len(steps_run) == len(names), line
        for command in steps_run:
            claims += command.has_passed(known)
            assert not command.has_run(known) or command.line in ran, line
            assert not command.has_passed(known) or codes[command.line] == 0, line
            assert not command.has_failed(known) or codes[command.line] == 1, line
            if command.line in ran:
                guards = [other for other in steps_run if other.has_passed(command.before)]
                assert all(g.line in ran and codes[g.line] == 0 for g in guards), line
    assert claims > 50


@pytest.mark.parametrize(
    ("need", "same", "other"),
    [
        (
            "npm test",
            ["npm run test", "npm t", "pnpm test", "yarn run test", "bun run test", "npm -s test"],
            ["bun test", "npm run test:e2e", "npm test -- --watch", "npm install test"],
        ),
        ("pnpm lint", ["npm run lint", "pnpm --filter web lint", "yarn lint"], ["npm lint"]),
        ("pnpm --filter web lint", ["pnpm run --filter web lint"], ["pnpm --filter api lint"]),
        (
            "uv run pytest",
            ["pytest -q", "python3 -m pytest", ".venv/bin/pytest a.py", "poetry run pytest"],
            ["pytest --version", "uv run pytest --collect-only -q", "pytest -h", "echo pytest"],
        ),
        ("npx tsc --noEmit", ["pnpm exec tsc --noEmit", "yarn tsc --noEmit"], ["npx tsc"]),
        ("make test", ["make lint test", "gmake test"], ["make -n test", "make test-unit"]),
        ("./gradlew test", ["./gradlew :app:test", "gradle :test"], ["./gradlew :test:jar"]),
        ("./gradlew check", ["gradle clean check"], ["./gradlew check --dry-run"]),
        ("bash scripts/check.sh", ["./scripts/check.sh", "sh scripts/check.sh"], ["bash other.sh"]),
        ("docker compose run web pytest", ["docker-compose run --rm web pytest"], ["pytest"]),
        ("pytest --collect-only", ["pytest -q --collect-only"], ["pytest"]),
        (
            "mise run lint",
            ["mise lint", "mise r lint"],
            ["mise run fmt", "mise install"],
        ),
        ("just test", ["just lint test"], ["just lint"]),
        (
            "ruff check .",
            ["ruff check", "uv run ruff check -q"],
            ["ruff check a.py", "ruff format"],
        ),
        ("jest", ["npx jest --watchAll=false"], ["jest --listTests"]),
    ],
)
def test_a_step_counts_in_any_spelling_that_does_the_same(need, same, other):
    assert [script for script in same + other if steps.runs([need], script)] == same
    for script in same:
        assert patterns.words_of(script) >= set(steps.key_words(need))


def test_a_run_knows_its_folder_what_follows_it_and_whether_it_is_to_blame():
    [run] = steps.runs(["make test"], "cd ../a && make -C b test && sed -i s/1/2/ c.py")
    assert (run.folder, [write.path for write in run.writes_after]) == ("../a/b", ["../a/c.py"])
    assert not run.explains_failure
    [run] = steps.runs(["make test"], "cd a && make test && echo ok")
    assert run.explains_failure


@pytest.mark.parametrize(
    ("script", "paths"),
    [
        ("cd db && cat > 'a b.sql' <<E\nx > y\nE", ["db/a b.sql"]),
        ("(cd a; echo x >>b); echo y 2>/dev/null >c 2>&1", ["a/b", "c"]),
        ("> log; make | tee -a one two", ["log", "one", "two"]),
        ("sed -i '' -e s/a/b/ a; sed -Ei.bak s/a/b/ b; sed -n 1p c", ["a", "b"]),
        ("perl -pi -e s/a/b/ a", ["a"]),
        ("cp a b; cp c d e/; mv f g/", ["b", "e/c", "e/d", "f", "g/f"]),
        ('D=gen; sudo rm -rf "$D/x" $OTHER/y', ["gen/x"]),
        ("git -C a rm b; git rm --cached c; git checkout -- d; git checkout main", ["a/b", "d"]),
        ("git restore --staged a; git restore b", ["b"]),
        ("echo 'rm a > b'; grep x <c; docker exec web rm d", []),
        ("cd $(mktemp -d) && touch a; curl -so b url", ["/tmp/a", "/tmp/b"]),
    ],
)
def test_the_files_that_a_line_writes(script, paths):
    assert [write.path for write in shell_files.writes(script)] == paths
    assert not paths or shell_files.may_write(script, patterns.words_of(script))


def test_the_text_of_a_write_is_known_where_the_line_shows_it():
    script = "cat >a <<'E'\nprint(1)\nE\necho two words >>b; make >c; cat <<E | tee d\nx\nE"
    found = [(write.how, write.text) for write in shell_files.writes(script)]
    expected = [("write", "print(1)\n"), ("append", "two words\n"), ("write", None)]
    assert found == [*expected, ("write", "x\n")]


def test_the_files_that_a_line_names():
    script = "cd api && cat 'app/(shop)/a b.tsx' 'r/$id.tsx' <in; git show HEAD:x.py; t --file=y"
    names = {"api/app/(shop)/a b.tsx", "api/r/$id.tsx", "api/in", "api/x.py", "api/y"}
    assert names <= set(shell_files.named(script))
