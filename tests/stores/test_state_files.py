"""One table names every file under .git/gitlearn, and says how long each is kept."""

import os
import time
from pathlib import Path

from gitlearn.stores.local import files


def aged(path, days):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("{}")
    os.utime(path, (time.time() - days * 86400,) * 2)
    return Path(path)


def test_old_files_go_and_what_cannot_be_made_again_stays(repo):
    folder = files.folder_in(str(repo.path / ".git"))
    repo.cli("capture", "Write dates as ISO 8601.", "--accept")
    going = [
        aged(files.FIX_LINES.path(folder, "old.json"), 91),
        aged(files.SESSIONS.path(folder, "old.jsonl"), 31),
        aged(files.INDEX.path(folder, 1), 8),
        aged(files.TRIGGER_CACHE.path(folder, "0.1.0"), 9),
    ]
    staying = [
        aged(files.FIX_LINES.path(folder, "new.json"), 89),
        aged(files.REVIEW.path(folder, "journal.json"), 1000),
        # The newest cache of its kind is in use, however long ago it was written.
        aged(files.TRIGGER_CACHE.path(folder, "0.2.0"), 8),
    ]
    repo.cli("maintain")
    assert [path.name for path in going if path.exists()] == []
    assert [path.name for path in staying if not path.exists()] == []


def test_the_table_names_all_that_commands_leave(repo):
    repo.cli("capture", "Write dates as ISO 8601.", "--accept")
    repo.cli("context", "dates")
    repo.cli("maintain")
    names = {row.name for row in files.TABLE if isinstance(row, files.StateFiles)}
    prefixes = tuple(row.prefix for row in files.TABLE if isinstance(row, files.VersionedCache))
    left = os.listdir(repo.path / ".git" / "gitlearn")
    assert len(left) > 2
    assert [name for name in left if name not in names and not name.startswith(prefixes)] == []
