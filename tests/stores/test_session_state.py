import random

import pytest

from gitlearn.stores.local import session
from gitlearn.stores.local.session import SessionState
from gitlearn.stores.local.session_log import SessionLog


def give(state, ids, **more):
    return state.give(ids, **{"at": "prompt", "account": "tools", "tokens": 5, **more})


def known(state):
    lines = {name: tuple(line) for name, line in state.lines.items()}
    one_by_one = [state.context.last_given(f"r{number}") for number in range(10)]
    context = {"given": state.context.given} | vars(state.context) | {"_saved_given": None}
    assert one_by_one == [context["given"].get(f"r{number}") for number in range(10)]
    return context, state.in_hand, lines, state.has_claim("refused", "r1")


@pytest.mark.parametrize("seed", range(5))
def test_a_saved_state_and_its_tail_equal_the_whole_log(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(session, "_SAVE_AFTER_BYTES", 500)
    rng = random.Random(seed)
    for _ in range(80):
        state = SessionState(str(tmp_path), "s", rng.choice([None, None, "helper"]))
        ids = [f"r{rng.randrange(9)}" for _ in range(3)]
        step = rng.choice(["give", "give", "call", "prompt", "forget", "claim", "seen"])
        if step == "give":
            give(state, ids, again=ids[:1])
        elif step == "claim":
            state.claim("refused", ids)
        elif step == "seen":
            state.seen(ids, at="start")
        elif step == "forget":
            state.forget(rng.choice([[], ["prompt"]]))
        else:
            state.add(step)
        state.save()
    with_saved = [known(SessionState(str(tmp_path), "s", who)) for who in (None, "helper")]
    (tmp_path / "sessions/s.jsonl.state").unlink()
    assert [known(SessionState(str(tmp_path), "s", who)) for who in (None, "helper")] == with_saved


def test_only_the_tail_of_a_long_log_is_read(tmp_path, monkeypatch):
    state = SessionState(str(tmp_path), "s")
    for _ in range(2000):
        state.add("call")
    state.save()
    state.add("call")
    read = []
    monkeypatch.setattr(SessionState, "_apply", lambda self, entry: read.append(entry))
    assert SessionState(str(tmp_path), "s").context.calls == 2000 and len(read) == 1


def test_of_two_hooks_that_run_at_once_only_one_wins(tmp_path):
    first, second = (SessionState(str(tmp_path), "s") for _ in range(2))
    assert (give(first, ["a"]), give(second, ["a", "b"])) == (["a"], ["b"])
    assert (give(second, ["a"], again=["a"]), give(first, ["a"], again=["a"])) == (["a"], [])
    assert (first.claim("refused", ["a"]), second.claim("refused", ["a"])) == (["a"], [])


def test_a_line_is_read_once_it_is_whole_and_one_that_was_cut_short_is_passed_over(tmp_path):
    log = SessionLog(str(tmp_path), "s")
    log.append({"n": 1})
    with open(log.path, "ab", buffering=0) as file:
        file.write(b'\n{"n"')
        entries, offset = log.read(0)
        file.write(b': 2}\n{"n": 3, "cut')
    log.append({"n": 4})
    assert [entry["n"] for entry in entries + log.entries(offset)] == [1, 2, 4]


def test_where_nothing_can_be_written_no_claim_is_kept(tmp_path):
    (tmp_path / "sessions").write_text("")
    state = SessionState(str(tmp_path), "s")
    assert state.claim("refused", ["a"]) is None and give(state, ["a"]) == ["a"]
