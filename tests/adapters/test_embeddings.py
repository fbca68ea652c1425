import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from loopback import Loopback
from real_model import real_model

from gitlearn.adapters.models import embeddings
from gitlearn.adapters.models.embeddings import (
    DEFAULT_MODEL,
    TOKENIZER,
    WEIGHTS,
    download,
    load,
    locate,
)
from gitlearn.core.errors import GitlearnError, MissingExtraError

COMMIT = "c" * 40
RULES = [
    "Add dependencies with uv, not pip.",
    "Store every timestamp in UTC.",
    "Never log a password or an access token.",
]


class FakeHub(Loopback):
    """Has one model, acme/encoder, whose every file holds its own name."""

    def __init__(self, *files):
        self.files = files

    def respond(self, request):
        if not request.path.startswith("/acme/encoder/resolve/"):
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        name = request.path.split("/", 5)[5]
        if name not in self.files:
            return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}
        etag = hashlib.sha1(name.encode()).hexdigest()
        return 200, name.encode(), {"ETag": etag, "X-Repo-Commit": COMMIT}


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING", "XDG_CACHE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(scope="module")
def embedder():
    return load(real_model())


def write(folder, *names, text="x"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def python(code, **env):
    command = [sys.executable, "-c", f"from gitlearn.adapters.models.embeddings import *\n{code}"]
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, env=os.environ | env, capture_output=True, text=True)


def download_from(hub, model, **env):
    """What a download prints or is refused with. The client reads its endpoint on import."""
    code = f"try: print(download({model!r}))\nexcept GitlearnError as error: print(error)"
    return python(code, HF_ENDPOINT=hub.url, **env).stdout.strip()


@pytest.mark.parametrize(
    ("variable", "cache"),
    [
        ("HOME", ".cache/huggingface/hub"),
        ("XDG_CACHE_HOME", "huggingface/hub"),
        ("HF_HOME", "hub"),
        ("HF_HUB_CACHE", ""),
    ],
)
def test_a_cached_model_is_located_once_complete(monkeypatch, tmp_path, variable, cache):
    monkeypatch.setenv(variable, str(tmp_path / "set"))
    root = tmp_path / "set" / cache / "models--acme--encoder"
    snapshot = root / "snapshots" / COMMIT
    assert locate("acme/encoder") is None
    write(root, "refs/main", text=COMMIT)
    write(snapshot, TOKENIZER)
    (snapshot / "model.onnx").symlink_to(root / "blob")
    assert locate("acme/encoder") is None
    write(root, "blob")
    assert locate("acme/encoder") == str(snapshot)


def test_a_local_folder_is_used_as_it_is(tmp_path):
    write(tmp_path / "mine", TOKENIZER)
    for incomplete in ("~/mine", "./absent"):
        with pytest.raises(GitlearnError, match="holds no ONNX embedding model"):
            download(incomplete)
    write(tmp_path / "mine", "model.onnx")
    assert locate("~/mine") == download("~/mine") == str(tmp_path / "mine")


def test_a_repository_cannot_shadow_the_default_model(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / DEFAULT_MODEL, TOKENIZER, "model.onnx")
    assert locate(DEFAULT_MODEL) is None


def test_looking_for_a_model_imports_nothing_heavy():
    code = "import sys; print(installed(), locate(DEFAULT_MODEL), *sys.modules)"
    present, folder, *modules = python(code).stdout.split()
    assert (present, folder) == ("True", "None")
    assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & set(modules)


def test_without_the_extra(monkeypatch, tmp_path):
    write(tmp_path, TOKENIZER, "model.onnx")
    monkeypatch.delitem(sys.modules, "gitlearn.adapters.models.onnx_encoder", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert not embeddings.installed()
    with pytest.raises(MissingExtraError):
        load(tmp_path)
    with pytest.raises(MissingExtraError):
        download("acme/encoder")


@pytest.mark.parametrize("offered", [WEIGHTS, WEIGHTS[2:]])
def test_download_takes_only_the_best_weights(offered):
    with FakeHub(TOKENIZER, *offered) as hub:
        folder = download_from(hub, "acme/encoder")
    assert folder == locate("acme/encoder")
    assert [name for name in WEIGHTS if Path(folder, name).exists()] == [offered[0]]


@pytest.mark.parametrize(
    ("model", "env", "said"),
    [
        ("acme/encoder", {}, "holds no ONNX embedding model"),
        ("acme/typo", {}, "check the name"),
        ("not a name", {}, "check the name"),
        ("acme/encoder", {"HF_HUB_OFFLINE": "1"}, "check your connection"),
    ],
)
def test_a_failed_download_is_one_sentence(model, env, said):
    with FakeHub(TOKENIZER) as hub:
        [message] = download_from(hub, model, **env).splitlines()
    assert said in message
    assert locate(model) is None


@pytest.mark.parametrize("damaged", [TOKENIZER, WEIGHTS[0]])
def test_a_damaged_file_is_named(tmp_path, capfd, damaged):
    shutil.copytree(real_model(), tmp_path / "copy")
    write(tmp_path / "copy", damaged)
    capfd.readouterr()
    with pytest.raises(GitlearnError, match=f"{damaged} is damaged"):
        load(tmp_path / "copy")
    assert capfd.readouterr() == ("", "")


def test_the_key_follows_the_files(embedder, tmp_path):
    assert load(real_model()) is embedder
    assert python(f"print(load({real_model()!r}).key)").stdout.strip() == embedder.key
    shutil.copytree(real_model(), tmp_path / "copy")
    before = load(tmp_path / "copy").key
    with open(tmp_path / "copy" / TOKENIZER, "a") as file:
        file.write("\n")
    assert load.__wrapped__(tmp_path / "copy").key != before


def test_meaning_is_matched_without_shared_words(embedder):
    vectors = b"".join(map(embedder.embed, RULES))
    for index, task in enumerate(["install python packages", "time zones", "leaking credentials"]):
        scores = embedder.cosines(embedder.embed(task), vectors)
        assert scores.index(max(scores)) == index


@pytest.mark.parametrize("text", ["", " \n", "改行は LF 🙂", "half \udc80\0", "word " * 2000])
def test_any_text_has_a_repeatable_vector(embedder, text):
    vector = embedder.embed(text)
    assert len(vector) == embedder.size == 384
    assert embedder.cosines(vector, embedder.embed(text)) == [pytest.approx(1, abs=1e-5)]


def test_no_vectors_and_blank_vectors(embedder):
    query = embedder.embed(RULES[0])
    assert embedder.cosines(query, b"") == embedder.nearest(b"") == []
    assert embedder.cosines(query, bytes(embedder.size)) == [0]


def test_each_vector_finds_its_copy_across_blocks(embedder):
    vectors = [embedder.embed(text) for text in [*RULES, "Keep all timestamps in UTC."]]
    rows = [bytes(embedder.size)] * 1100
    places = [0, 5, 511, 512, 600, 1023, 1024, 1099]
    for place, vector in zip(places, vectors * 2, strict=True):
        rows[place] = vector
    nearest = {i: (j, cosine) for i, j, cosine in embedder.nearest(b"".join(rows))}
    copies = places[4:] + places[:4]
    assert [nearest[place] for place in places] == [(copy, pytest.approx(1)) for copy in copies]
