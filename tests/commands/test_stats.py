from html.parser import HTMLParser

from deciding import RETRIES, RETRY, cite, days, fail, log
from helpers import RULES, rule_file

A, B = "aaaa0001", "bbbb0002"


def measures(repo):
    return {row["name"]: (row["value"], row["met"]) for row in repo.json("stats")["measures"]}


def test_an_empty_repository_has_no_data(unborn):
    assert "0 sessions, in this clone" in unborn.cli("stats").out
    assert set(measures(unborn).values()) == {(None, None)}
    unborn.cli("stats", "--html", "stats.html")
    assert "no data" not in unborn.read("stats.html")


def test_the_measures_follow_their_definitions(repo):
    repo.commit(rule_file(A, RULES[0]))
    log(repo, *RETRIES[:2], {"text": RETRY, "confidence": 1}, outcome="success", at=days(-40))
    log(repo, "Mock the clock")
    sizes = [repo.store.context(task).tokens for task in ("store a timestamp", "draw a logo", None)]
    cite(repo, A, 1)
    repo.store.maintain()

    assert measures(repo) == {
        "context tokens": (max(sizes), True),
        "pattern coverage": (0.5, None),
        "outcome rate": (0.75, True),
        "reference rate": (0.2, False),
        "archived with its lesson kept": (1, True),
    }
    counts = {"core": 0, "patterns": 1, "pending": 1, "validated": 3, "archived": 2, "decisions": 4}
    assert repo.json("stats")["pyramid"] == counts | {"anti_patterns": 0}


def test_retiring_the_rule_that_held_a_decisions_point_shows_as_a_miss(repo):
    log(repo, *RETRIES, outcome="success", at=days(-40))
    repo.store.maintain()
    repo.store.accept(all=True)
    repo.store.maintain()
    repo.cli("retire", *repo.ids())
    repo.store.accept(all=True)
    assert measures(repo)["archived with its lesson kept"] == (0, False)


def test_rules_never_given_most_cited_and_most_failing(repo):
    repo.commit(rule_file(A, RULES[0]) | rule_file(B, RULES[1], paths="web/**"))
    repo.store.context(path="README.md")
    cite(repo, A, 2)
    fail(repo, B, 1)
    stats = repo.json("stats")
    assert stats["never_given"] == [B]
    assert [(row["id"], row["count"]) for row in stats["most_cited"]] == [(A, 2)]
    assert [(row["id"], row["count"]) for row in stats["most_failing"]] == [(B, 1)]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


def test_the_page_keeps_markup_as_text_and_loads_nothing(repo):
    body = 'Escape </td><script>alert("$rows")</script> & <img src=x>.'
    repo.commit(rule_file(A, body, title="<u>Title</u>", by="<u"))
    cite(repo, A, 1)
    repo.cli("stats", "--html", "stats.html")
    page = Page(repo.read("stats.html"))
    assert body in page.text
    assert page.tags.count("script") == 1
    assert not {"img", "u", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes


def test_an_unwritable_page_is_one_sentence(repo):
    assert "missing" in repo.cli("stats", "--html", "missing/stats.html", code=1).err
