import os
import random

import pytest

from gitlearn.core.triggers.skim import skim


@pytest.mark.parametrize(
    ("script", "writes", "moves"),
    [
        ("git -C a status && cat a.py 2>&1 | grep 'x > y' >/dev/null", False, []),
        ("for f in *.py; do sed -n 1p $f; done", False, []),
        ("A=1 git stash; git log", False, ["stash"]),
        ("git commit -m 'rm it; git pull'", False, ["commit"]),
        ("git commit -F - <<'E'\nmake it\nE", False, ["commit"]),
        ("git pull && make", True, ["pull"]),
        ("echo a>b", True, []),
        ("sed -Ei s/a/b/ f", True, []),
        ("find . -name '*.o' -delete", True, []),
        ("echo " + "a" * 20_000, True, []),
    ],
)
def test_whether_a_line_may_write_or_move_work(script, writes, moves):
    assert skim(script)[3:] == (writes, moves)


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("cd api && cd db; cat models.py", "api/db/models.py"),
        ("cat 'app/(shop)/$cart item.tsx'", "app/(shop)/$cart item.tsx"),
        (r"head my\ notes.md", "my notes.md"),
        ("python - <<E\nopen('src/a.py')\nE", "src/a.py"),
    ],
)
def test_a_file_is_found_however_the_line_names_it(script, path):
    assert os.path.normpath(path) in skim(script).paths


def test_any_text_can_be_skimmed():
    rng = random.Random(0)
    pieces = ["cd", "git", "-C", " ", " ", "'", '"', "\\", ">", "<<E", "\n", "&", "~", "\0", "a.b"]
    for _ in range(2000):
        found = skim("".join(rng.choices(pieces, k=12)))
        assert "\0" not in "".join(found.folders + found.paths + found.targets)
