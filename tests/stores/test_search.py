"""Search, the index behind it, and embeddings."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import RULES, Repo, entry, rule_file
from real_model import real_model

from gitlearn.stores.index import indexer

EXTRA = [
    "Set `rootDir` before building.",
    "Raise max_retry_count in src/net/client.py.",
    "Authentication tokens expire hourly.",
    "提交之前必须运行单元测试。",
    "コミット前にテストを実行する。",
    "Die Größe prüfen.",
    "हमेशा परीक्षण चलाएँ",
]
PARAPHRASE = "which timezone should dates be saved in"


@pytest.fixture
def stocked(repo):
    entries = [entry(f"{number:08x}", rule) for number, rule in enumerate(RULES + EXTRA)]
    repo.commit({".gitlearn/learnings/all.md": "\n".join(entries)})
    return repo


def found(repo, query, *flags):
    return [rule["body"] for rule in repo.cli("search", "--json", *flags, "--", query).json]


def index_file(repo):
    [path] = (repo.path / ".git/gitlearn").glob("index-*.sqlite")
    return path


@pytest.mark.parametrize(
    ("query", "rule"),
    [
        ("migration", RULES[2]),
        ("reconnecting", RULES[10]),
        ("root dir", EXTRA[0]),
        ("ROOTDIR", EXTRA[0]),
        ("maxRetryCount", EXTRA[1]),
        ("net/client.py", EXTRA[1]),
        ("auth", EXTRA[2]),
        ("测试", EXTRA[3]),
        ("テスト", EXTRA[4]),
        ("prufen", EXTRA[5]),
        ("परीक्षण", EXTRA[6]),
        (" ".join(f"filler{n}" for n in range(800)) + " oxipng", RULES[3]),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_finds(stocked, query, rule):
    assert found(stocked, query)[0] == rule


@pytest.mark.parametrize(
    "noise", ['"', "NEAR(", "title:", "* AND ^", "'; --", "-x {a}", "\0", "\udce9", "🧪", "%_\\"]
)
def test_any_text_is_a_safe_query(stocked, noise):
    assert found(stocked, noise) == []
    assert found(stocked, f"{noise} oxipng {noise}") == [RULES[3]]


def test_two_chinese_rules_that_differ_by_a_synonym_are_related_and_found(repo):
    first = repo.learn("提交之前必须运行单元测试。")
    second = repo.propose("提交之前必须执行单元测试。")
    assert repo.json("review")[0]["related"][0]["id"] == first
    repo.cli("accept", second, "--keep-both")
    assert set(repo.ids("search", "测试")) == {first, second}


def test_branches_share_the_index_and_a_commit_costs_only_its_files(stocked, monkeypatch):
    stocked.ids()
    parsed = []
    parse = indexer.parse_bytes
    monkeypatch.setattr(
        indexer, "parse_bytes", lambda data, path: parsed.append(path) or parse(data, path)
    )
    stocked.git("switch", "--quiet", "-c", "side")
    stocked.commit(rule_file("abcd0001", "Zebras are striped."))
    assert found(stocked, "zebra") == ["Zebras are striped."]
    stocked.git("switch", "--quiet", "main")
    stocked.commit({"code.py": ""})
    assert found(stocked, "zebra") == []
    stocked.git("merge", "--quiet", "--no-edit", "side")
    assert found(stocked, "zebra") == ["Zebras are striped."]
    assert parsed == [".gitlearn/learnings/abcd0001.md"]


def of_another_version(path):
    with sqlite3.connect(path) as db:
        db.execute("PRAGMA user_version = 99")


def scribble(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b"not a database" * 99),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        scribble,
        of_another_version,
    ],
)
def test_a_damaged_index_rebuilds_itself(stocked, damage):
    pending = stocked.propose("Be brief.")
    damage(index_file(stocked))
    assert found(stocked, "oxipng") == [RULES[3]]
    assert stocked.ids("review") == [pending]


def test_many_readers_build_one_index_at_once(stocked):
    with ThreadPoolExecutor(8) as pool:
        results = list(
            pool.map(lambda _: stocked.process("gitlearn", "context", "oxipng").out, range(8))
        )
    assert all(RULES[3] in text for text in results)


def test_index_forgets_old_wordings(repo):
    for version in range(12):
        entries = [entry(f"{n:08x}", f"Wording v{version} of rule r{n}.") for n in range(20)]
        repo.commit({"w.learnings.md": "".join(entries)})
        repo.ids()
    assert repo.json("index", "--no-semantic")["learnings"] == 20
    with sqlite3.connect(index_file(repo)) as db:
        assert db.execute("SELECT count(*) FROM learnings").fetchone() == (8 * 20,)
    repo.git("reset", "--quiet", "--hard", "HEAD~11")
    assert found(repo, "v0 r7")[0] == "Wording v0 of rule r7."


def test_embeddings_are_on_once_the_model_is_on_disk(stocked, semantic):
    assert found(stocked, PARAPHRASE)[0] == RULES[0]
    assert found(stocked, PARAPHRASE, "--no-semantic") == []
    stocked.write({".gitlearn/config.yaml": "max_applied: 1\n"})
    assert [rule["body"] for rule in stocked.json("context", PARAPHRASE)["patterns"]] == [RULES[0]]
    assert (
        "Given 1, relevant" not in stocked.cli("context", "Bake a chocolate cake", "--explain").err
    )


def test_a_local_folder_can_be_the_model(stocked):
    stocked.git("config", "gitlearn.embeddingModel", real_model())
    assert found(stocked, PARAPHRASE)[0] == RULES[0]


def test_context_never_downloads(stocked, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = stocked.cli("context", "oxipng", "--semantic")
    assert RULES[3] in result.out
    assert "run `gitlearn index`" in result.err


def test_context_never_embeds_in_bulk(stocked, semantic):
    stocked.commit(
        {
            ".gitlearn/learnings/more.md": "".join(
                entry(f"f{n:07x}", f"Shard s{n} is large.") for n in range(60)
            )
        }
    )
    assert "82 rules are not embedded yet" in stocked.cli("context", PARAPHRASE).err
    assert stocked.json("index")["embedded"] == 82
    assert RULES[0] in stocked.cli("context", PARAPHRASE).out


def test_embeddings_find_similar_rules_but_never_skip_or_fail_one(repo, semantic):
    old = repo.learn("Never commit passwords or secrets to the repository.")
    text = "Keep credentials out of version control."
    assert "resembles" not in repo.cli("capture", text, "--dry-run", "--no-semantic").err
    new = repo.propose(text, "--source", "auto")
    assert [(r["id"], r["relation"]) for r in repo.json("review")[0]["related"]] == [
        (old, "similar")
    ]
    repo.cli("accept", new)
    assert repo.findings() == []
    assert [(f["rule"], f["severity"]) for f in repo.findings("--semantic")] == [
        ("similar", "warning")
    ]


def test_the_library_reads_afresh_and_returns_dataclasses(repo, tmp_path):
    store = repo.store
    [learning] = store.capture("Use uv.", category="warning", path="*.md").proposed
    assert [item.id for item in store.review()] == [learning.id]
    assert store.accept(learning.id).commit == repo.git("rev-parse", "HEAD")
    assert store.search("uv", limit=1) == store.list() == store.context("uv").patterns
    assert (store.show(learning.id).paths, store.lint()) == (["*.md"], [])
    assert store.capture(comment="fix the typo in paragraph two", dry_run=True).proposed == []
    with pytest.raises(Exception, match="not in a git working tree"):
        _ = Repo(tmp_path).store


def test_any_limit_is_safe(repo):
    id = repo.learn("Sign tags.")

    assert repo.ids("search", "tags", "--limit", "9" * 30) == [id]
