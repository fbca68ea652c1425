"""Reading and building blobs, trees and commits, away from the index and the working tree."""

from __future__ import annotations

import re
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import NamedTuple

from gitlearn.adapters.git.runner import Git, GitError, literal, split_fields
from gitlearn.core.errors import GitlearnError

FILE_MODES = ("100644", "100755")
_FOLDER = b"40000"
# More paths than this could overflow a command line, so everything is listed instead.
MAX_PATHSPECS = 100


class Blob(NamedTuple):
    mode: str
    id: str


class FileChange(NamedTuple):
    path: str
    old: Blob | None
    new: Blob | None


def pathspecs(paths: Iterable[str]) -> list[str]:
    listed = list(paths)
    return literal(listed) if len(listed) <= MAX_PATHSPECS else []


def list_tree(git: Git, commit: str | None, paths: list[str] | None = None) -> dict[str, Blob]:
    """The files of a commit: at least those at or under `paths`, and by default all."""
    if commit is None or paths == []:
        return {}
    rows = git.fields("ls-tree", "-r", "-z", "--full-tree", commit, *pathspecs(paths or []))
    split = (row.split("\t", 1) for row in rows)
    return {path: Blob(head[:6], head.rpartition(" ")[2]) for head, path in split}


def has_path(git: Git, commit: str, path: str) -> bool:
    return bool(git.run("ls-tree", "--full-tree", commit, *literal([path])))


def raw_change(head: str, path: str) -> FileChange:
    """One record of git's raw diff format."""
    old_mode, new_mode, old, new, _ = head.strip().lstrip(":").split(" ")
    return FileChange(
        path,
        Blob(old_mode, old) if old_mode != "000000" else None,
        Blob(new_mode, new) if new_mode != "000000" else None,
    )


def diff_trees(git: Git, old: str | None, new: str | None) -> list[FileChange]:
    if old is None:
        return [FileChange(path, None, blob) for path, blob in list_tree(git, new).items()]
    if new is None:
        return [FileChange(path, blob, None) for path, blob in list_tree(git, old).items()]
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", old, new)
    return [raw_change(head, path) for head, path in zip(fields[::2], fields[1::2], strict=True)]


def changed_by(git: Git, commits: list[str]) -> list[list[FileChange]]:
    """What each commit changes in its parent."""
    options = ("--stdin", "-r", "-z", "--no-renames", "--root", "--always")
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    fields = iter(split_fields(git.run("diff-tree", *options, input=listed)))
    found: list[list[FileChange]] = []
    for field in fields:
        if field.startswith(":"):
            found[-1].append(raw_change(field, next(fields)))
        else:
            found.append([])
    return found


def read_objects(git: Git, ids: Iterable[str]) -> dict[str, bytes]:
    """The content of each object that exists, by the name it was asked for."""
    wanted = list(dict.fromkeys(ids))
    if not wanted:
        return {}
    if len(wanted) > 8:
        fetch_promised(git, wanted)
    output = git.run("cat-file", "--batch", "--buffer", input="\n".join(wanted).encode() + b"\n")
    return dict(_batch(output, wanted))


def at_most(git: Git, ids: list[str], size: int) -> list[str]:
    """Those of the objects that are no larger. Asking costs no memory, as reading would."""
    fetch_promised(git, ids)
    return [id for id, found in _sizes(git, ids).items() if found <= size]


def local_sizes(git: Git, ids: list[str]) -> dict[str, int]:
    """The size of each object that is here. A partial clone fetches nothing for this."""
    if ids and promisors(git):
        present = _present(git)
        ids = [id for id in ids if id in present]
    return _sizes(git, ids)


def _sizes(git: Git, ids: list[str]) -> dict[str, int]:
    if not ids:
        return {}
    listed = "\n".join(ids).encode() + b"\n"
    rows = git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", input=listed).splitlines()
    return {id: int(size) for id, size in zip(ids, rows, strict=True) if size.isdigit()}


def _batch(output: bytes, names: list[str]) -> Iterator[tuple[str, bytes]]:
    position = 0
    for name in names:
        end = output.index(b"\n", position)
        size = output[position:end].rpartition(b" ")[2]
        position = end + 1
        if size.isdigit():
            yield name, output[position : position + int(size)]
            position += int(size) + 1


def promisors(git: Git) -> list[str]:
    """The remotes from which a partial clone fetches what it lacks."""
    return [key[7:-9] for key in git.config if key.endswith(".promisor")]


def _present(git: Git) -> set[str]:
    return set(git.text("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())


def fetch_promised(git: Git, ids: list[str]) -> None:
    """A partial clone would fetch each missing blob by itself, 60 times slower than at once."""
    remotes = promisors(git) if ids else []
    if remotes and (missing := sorted(set(ids) - _present(git))):
        options = ("--no-tags", "--no-write-fetch-head", "--filter=blob:none", "--stdin")
        no_negotiation = ("-c", "fetch.negotiationAlgorithm=noop")
        git.run(*no_negotiation, "fetch", *options, remotes[0], input="\n".join(missing).encode())


def read_files(git: Git, blobs: Mapping[str, Blob], paths: Iterable[str]) -> dict[str, bytes]:
    """The content of those paths that are regular files among `blobs`."""
    found = {p: blobs[p].id for p in paths if p in blobs and blobs[p].mode in FILE_MODES}
    contents = read_objects(git, found.values())
    return {path: contents[id] for path, id in found.items()}


def read_file(git: Git, commit: str | None, path: str) -> bytes | None:
    return read_files(git, list_tree(git, commit, [path]), [path]).get(path)


def write_blobs(git: Git, files: Mapping[str, bytes | None]) -> dict[str, str | None]:
    contents = list(dict.fromkeys(data for data in files.values() if data is not None))
    if len(contents) <= 4:
        ids = [git.run("hash-object", "-w", "--stdin", input=data).strip() for data in contents]
    else:
        record = b"blob\nmark :%d\ndata %d\n%b\nget-mark :%d\n"
        stream = b"".join(record % (n, len(data), data, n) for n, data in enumerate(contents, 1))
        ids = git.run("fast-import", "--quiet", input=stream).split()
    known = dict(zip(contents, ids, strict=True))
    return {path: None if data is None else known[data].decode() for path, data in files.items()}


def write_tree(git: Git, base: str | None, files: Mapping[str, str | None]) -> str:
    """`base` with blobs set or removed. Only the folders on their way are read and rebuilt."""
    tree = _subtree(git, base, {path.encode(): id for path, id in files.items()}, b"")
    return tree or git.text("mktree")


def _subtree(git: Git, base: str | None, files: dict[bytes, str | None], at: bytes) -> str | None:
    """Trees are edited as git stores them, which in a folder of thousands is twice as quick."""
    entries = {}
    if base:
        entry = rb"(?s)(\d+ ([^\0]+)\0.{%d})" % (len(base) // 2)
        entries = {name: row for row, name in re.findall(entry, git.run("cat-file", "tree", base))}
    folders: dict[bytes, dict[bytes, str | None]] = defaultdict(dict)
    for path, id in files.items():
        name, slash, rest = path.partition(b"/")
        mode = entries.get(name, _FOLDER if slash else b"100644").partition(b" ")[0]
        if not (mode.lstrip(b"0") == _FOLDER if slash else mode.decode() in FILE_MODES):
            kind = "folder" if slash else "file"
            where = (at + name).decode()
            raise GitlearnError(
                "path", f"{where} is committed as a link or is no {kind}: fix that."
            )
        if slash:
            folders[name][rest] = id
        elif id:
            entries[name] = b"%b %b\0%b" % (mode, name, bytes.fromhex(id))
        else:
            entries.pop(name, None)
    for name, inside in folders.items():
        old = entries.pop(name, b"").partition(b"\0")[2].hex() or None
        if new := _subtree(git, old, inside, at + name + b"/"):
            entries[name] = b"%b %b\0%b" % (_FOLDER, name, bytes.fromhex(new))
    if not entries:
        return None

    def position(name: bytes) -> bytes:
        # Git sorts a folder as if its name ended with a slash.
        return name + b"/" if entries[name].startswith(b"4") else name

    # The names that were there are in order already, and may be thousands.
    changed = {path.partition(b"/")[0] for path in files} & entries.keys()
    order = list(filterfalse(changed.__contains__, entries))
    for name in changed:
        insort(order, name, key=position)
    tree = b"".join(map(entries.__getitem__, order))
    # Compressing a large tree takes longer than all the rest. Packing will do it, with deltas.
    write = ("-c", "core.looseCompression=0", "hash-object", "-w", "-t", "tree", "--stdin")
    return git.run(*write, input=tree).decode().strip()


def write_commit(
    git: Git,
    tree: str,
    parents: list[str],
    message: str,
    *,
    sign: bool = True,
    env: dict[str, str] | None = None,
) -> str:
    # commit-tree ignores commit.gpgSign.
    signing = "-S" if sign and git.flag("commit.gpgsign") else "--no-gpg-sign"
    options = []
    for parent in parents:
        options += ["-p", parent]
    args = ("commit-tree", signing, *options, tree)
    return git.run(*args, input=message.encode(), env=env).decode().strip()


def parse_commit(data: bytes) -> tuple[str | None, int, str]:
    """A commit's first parent, its author's time, and its message."""
    header, _, message = data.decode("utf-8", "replace").partition("\n\n")
    fields = dict(line.partition(" ")[::2] for line in reversed(header.split("\n")))
    return fields.get("parent"), int(fields["author"].split(" ")[-2]), message


def tree_of(git: Git, commit: str) -> str:
    return git.text("rev-parse", f"{commit}^{{tree}}")


def merged_tree(git: Git, one: str, other: str) -> str | None:
    """The tree of two commits merged. None for a conflict, or with git before 2.38."""
    try:
        return git.text("merge-tree", "--write-tree", one, other)
    except GitError:
        return None


def count_loose(git: Git) -> tuple[int, int]:
    """The number of unpacked objects, and their size in KiB."""
    counts = dict(line.split(": ", 1) for line in git.text("count-objects", "-v").split("\n"))
    return int(counts["count"]), int(counts["size"])


def pack_loose(git: Git) -> None:
    git.run("repack", "-d", "-l", "-q", "--no-write-bitmap-index")
