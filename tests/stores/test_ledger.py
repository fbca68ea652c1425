"""The ledger among several clones."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from deciding import RETRIES, log, outcomes, proposed
from helpers import CONFIG, Repo
from teamwork import share_decisions


def test_eight_clones_syncing_at_once_lose_no_event(team):
    team.land({CONFIG: "workflow: pull-request\ndecisions: team\n"})
    clones = [team.clone(f"clone{number}") for number in range(7)]
    # The copy shares its original's name, its ledger and an event that is still in the spool.
    expected = log(clones[0], "Flushed before the copy")
    clones[0].cli("maintain")
    expected += log(clones[0], "Spooled before the copy")
    clones.append(Repo(shutil.copytree(clones[0].path, team.folder / "copy")))
    for clone in clones:
        expected += log(clone, *RETRIES)

    with ThreadPoolExecutor(len(clones)) as pool:
        list(pool.map(lambda clone: clone.process("gitlearn", "sync"), clones))

    assert sorted(team.clone("fresh").ids("list", "--decisions")) == sorted(expected)


def test_clones_pool_their_evidence_and_share_a_rejection(team):
    clones = [team.clone(name) for name in ("ann", "bob", "cat")]
    for clone, text in zip(clones, RETRIES, strict=True):
        log(clone, text)
        share_decisions(clone)
    ann, _, cat = clones

    result = cat.cli("maintain", "--json")

    assert "3 clones" in result.err
    cat.store.reject(result.json["proposed"][0]["id"])
    cat.cli("sync")
    ann.cli("sync")
    assert proposed(ann) == []


def test_a_full_spool_moves_into_the_ledger(repo, monkeypatch):
    monkeypatch.setattr("gitlearn.stores.ledger.ledger.SPOOL_LIMIT", 2)
    ids = [repo.store.decide(text).id for text in RETRIES]
    shutil.rmtree(repo.path / ".git" / "gitlearn")
    assert sorted(outcomes(repo)) == sorted(ids)


def test_a_damaged_line_in_the_spool_costs_only_itself(repo):
    [id] = log(repo, RETRIES[0])
    [file] = (repo.path / ".git" / "gitlearn" / "spool").iterdir()
    file.write_bytes(b'{"id": \xff\n' + file.read_bytes())
    repo.cli("maintain")
    assert list(outcomes(repo)) == [id]
