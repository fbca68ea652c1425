import pytest

from gitlearn.core.relate.rewording import is_rewording, still_forbids

UV = "Only use uv, never pip."
SAME = [
    (UV, "**ONLY** use `uv`; never `pip`!"),
    (UV, "Use only uv, and never use pip."),
    (UV, "Only use uv for packages, never pip."),
    (UV, "Only use uv, never pip, because pip leaves the lock file stale."),
    ("Never query the replica.", "Do not query the replica."),
    ("Never query the replica.", "Please don't ever query a replica."),
    ("Always recieve events in order.", "Always receive events in order."),
    ("Run the tests before you commit.", "Before committing, run the tests."),
    ("Keep timeouts under 5 seconds.", "Keep every timeout under five seconds."),
]
CHANGED = [
    (UV, "Only use pip, never uv."),
    (UV, "Use uv or pip."),
    (UV, "Only use uv, never pip, except in Docker."),
    (UV, "Only use uv, never pip in CI."),
    (UV, "In CI, only use uv, never pip."),
    (UV, "When offline, only use uv, never pip."),
    (UV, "~~Only use uv, never pip.~~"),
    (UV, "Only use uv, never pip, because of the lock file, but pip is fine in Docker."),
    (UV, "Obsolete: only use uv, never pip."),
    ("Never query the replica.", "Query the replica."),
    ("Never query the replica.", "Always query the replica."),
    ("Never query the replica.", "You may query the replica."),
    ("Never query the replica.", "Try not to query the replica."),
    ("Never query the replica.", "Never query the primary."),
    ("Never: push to main.", "Push to main."),
    ("Never use pip.", "No longer true: never use pip."),
    ("Always squash migrations.", "No longer squash migrations."),
    ("Always squash migrations.", "Consider squashing migrations."),
    ("Run lint before tests.", "Run tests before lint."),
    ("Run lint before tests.", "Run lint after tests."),
    ("Commit with a signature.", "Commit without a signature."),
    ("Keep timeouts under 5 seconds.", "Keep timeouts under 30 seconds."),
    ("Keep timeouts under 5 seconds.", "Keep timeouts over 5 seconds."),
    ("Always encrypt the backups.", "Always decrypt the backups."),
    ("✅ Push to main", "❌ Push to main"),
    ("Use tabs in Go and spaces in Python.", "Use spaces in Go and tabs in Python."),
    ("Nutze immer pip für Pakete.", "Nutze nie pip für Pakete."),
    ("Käytä pip-työkalua pakettien asennukseen.", "Älä käytä pip-työkalua pakettien asennukseen."),
    ("使用 pip 安装依赖。", "不要使用 pip 安装依赖。"),
]


@pytest.mark.parametrize(("old", "new"), SAME)
def test_a_small_rewording_keeps_the_meaning(old, new):
    assert is_rewording(old, new) and is_rewording(new, old)


@pytest.mark.parametrize(("old", "new"), CHANGED)
def test_a_reversal_or_a_new_limit_is_a_change(old, new):
    assert not is_rewording(old, new) and not is_rewording(new, old)
    assert not still_forbids(old, new)


def test_a_longer_list_still_forbids():
    assert still_forbids("Never use pip.", "Never use pip or poetry.")
