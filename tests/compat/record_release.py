"""Record what a release stores: `python tests/compat/record_release.py CHECKOUT`.

It writes releases/VERSION/, which the tests pick up. Run it once for each release, after adding
what that release newly stores to scenario.py. A recording is never edited.
"""

import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def seal(folder, checkout):
    """Make `gitlearn`, imported or run, the release's, and hide the user's own settings."""
    script = folder / "bin/gitlearn"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m gitlearn "$@"\n')
    script.chmod(0o755)
    (folder / ".gitconfig").write_text(
        "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n"
    )
    path = f"{script.parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(HOME=str(folder), PATH=path, PYTHONPATH=str(checkout), LANG="C.UTF-8")
    os.environ.update(GIT_CONFIG_NOSYSTEM="1", GIT_ALLOW_PROTOCOL="file")
    os.chdir(folder)
    sys.path[:0] = [str(checkout), str(HERE.parent / "support")]


def record(folder, checkout):
    import scenario
    from saved_store import differences, restore, save, write_json

    import gitlearn

    assert Path(gitlearn.__file__).is_relative_to(checkout), f"{checkout} holds no gitlearn"
    release = HERE / "releases" / gitlearn.__version__
    if release.exists():
        sys.exit(f"{release} is recorded already.")
    original = scenario.build(folder / "original")
    assert {event["type"] for event in scenario.events(original)} == scenario.EVENT_TYPES
    release.mkdir()
    save(folder / "original", release)
    contents = scenario.contents(original)
    lost = list(differences(contents, scenario.contents(restore(release, folder / "copy"))))
    assert not lost, f"saving lost something: {lost}"
    write_json(release / "contents.json", contents)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    checkout = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        seal(Path(scratch).resolve(), checkout)
        record(Path(scratch).resolve(), checkout)
