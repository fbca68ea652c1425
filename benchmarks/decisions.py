"""Seeded decisions on planted themes, in several styles. The themes are model-written."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

Say = Callable[[random.Random], str]

# `a/b` are synonyms, `[a|b]` makes an opposed pair, and `<a|b>` themes that share a template.
THEMES = """
calling a payment provider; send/attach an idempotency key; retries double the charge
writing migrations; keep schema changes reversible; rollbacks happen
storing timestamps; convert/normalise values to UTC; offsets drift
reconnecting websockets; add/apply random jitter; clients stampede
building container images; pin/lock the base digest; tags move
rendering user comments; escape/sanitise embedded markup; scripts get injected
listing large tables; paginate/page results by cursor; offsets skip rows
consuming Kafka topics; commit offsets after processing; crashes lose messages
rounding invoices; represent/hold money as decimal cents; floats lose pennies
writing shell scripts; quote every variable/var expansion; paths hold blanks
testing schedulers; freeze/fix the system clock; midnight breaks assertions
uploading videos; stream/pipe chunks to object storage; memory runs out
handling webhooks; verify/check the sender signature; anyone can post
shipping features; guard/gate rollouts behind a flag; launches go wrong
adding buttons; give/assign icons an accessible label; screen readers need one
translating screens; put/place strings in locale catalogues; translators work there
exporting spreadsheets; neutralise/defuse leading formula signs; cells execute
rotating certificates; overlap old and new keys; peers lag
hashing passwords; salt each credential separately; rainbow tables exist
profiling queries; read/inspect the planner output; guesses mislead
deleting/removing accounts; anonymise/scrub audit records; auditors need the trail
sending newsletters; honour/respect the unsubscribe list; providers block spam
parsing/reading YAML; load documents in safe mode; tags construct objects
publishing releases; sign/notarise the built artefacts; users verify them
indexing search documents; swap/switch aliases atomically; readers see gaps
logging requests; [|never ]record full request bodies; debugging needs it
ending the week; [|do not ]deploy on Friday afternoons; support is thin
writing unit tests; [|never ]mock the database layer; speed matters
updating libraries; [|don't ]vendor third party sources; builds must repeat
sharing branches; [|never ]force push rewritten history; reviews get lost
calling the geocoder; set the lookup timeout to [5|30] seconds; it is slow
delivering mail; retry bounced messages [3|8] times; relays flap
running the broker; keep [2|5] replicas per partition; disks die
formatting sources; wrap lines at [80|120] columns; diffs stay legible
expiring carts; purge idle baskets after [7|90] days; stock is reserved
caching sessions; use [Redis|Memcached] for login state; it is already run
installing frontend packages; use [npm|yarn] for the workspace; one lock file is enough
serialising events; encode payloads with [Avro|Protobuf]; schemas evolve
drawing charts; render dashboards with [Plotly|Vega]; analysts know it
queueing jobs; store pending tasks in [Postgres|RabbitMQ]; it is durable
taking input; validate/check <coupon|address|passport|barcode> fields against a schema; junk comes
going live; alert/page the rota about <latency|saturation|backlog|churn> spikes; customers notice
"""
MODULES = """billing checkout search gateway ledger mobile admin reports identity inventory shipping
catalogue pricing support analytics onboarding fraud media partners scheduling""".split()  # noqa: SIM905
FRAMES = [
    "{do}",
    "{do}",
    "When {when}, {do}",
    "{do} when {when}",
    "Decision: {do}",
    "Agreed today: {do}",
    "Whenever {when}, {do}",
]
TOOLS = """Redis Postgres Kafka Celery Nginx Envoy Vault Sentry Grafana Terraform Ansible Jinja
Pandas Spark Flink Airflow Consul Jaeger Minio Keycloak""".split()  # noqa: SIM905
PURPOSES = """caching queues metrics tracing secrets routing templates backups scheduling discovery
uploads logins alerts reports provisioning streaming locks billing search exports migrations
thumbnails invoices webhooks audits emails quotas translations previews sitemaps""".split()  # noqa: SIM905
OPENINGS = [
    "After weighing the alternatives with the platform team in this week's design meeting",
    "Following the incident review and a long discussion of cost, risk and ownership",
    "Having read the existing code, the open tickets and the operations handbook",
]
CLOSINGS = [
    "This is recorded for future maintainers and may be revisited next quarter.",
    "Nobody objected, and the change does not affect the published roadmap.",
]


@dataclass(frozen=True)
class Theme:
    say: Say
    why: str | None = None
    # Two themes with the same pair are opposed.
    pair: int | None = None


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + "."


def _paraphrase(when: str, do: str, why: str) -> Say:
    def say(rng: random.Random) -> str:
        text = rng.choice(FRAMES).format(when=when, do=do)
        text = re.sub(r"\w+(/\w+)+", lambda found: rng.choice(found[0].split("/")), text)
        text += rng.choice(["", f" in the {rng.choice(MODULES)} module"])
        text += rng.choice(["", "", "", f" because {why}"])
        return _sentence(text + rng.choice(["", f" (APP-{rng.randrange(9000)})"]))

    return say


def paraphrased(rng: random.Random) -> list[Theme]:
    themes = []
    for number, line in enumerate(THEMES.strip().split("\n")):
        when, do, why = line.split("; ")
        slot = re.search(r"[\[<](.*)[\]>]", do)
        pair = number if "[" in do else None
        forms = [do.replace(slot[0], option) for option in slot[1].split("|")] if slot else [do]
        themes += [Theme(_paraphrase(when, form, why), why, pair) for form in forms]
    return themes


def _template(rule: str) -> Say:
    return lambda rng: f"{rule} in service {rng.randrange(300)}."


def templated(rng: random.Random) -> list[Theme]:
    """Short decisions that differ in one or two words. Each tool serves several purposes."""
    themes = []
    for number, purpose in enumerate(PURPOSES):
        tool, rival = rng.sample(TOOLS, 2)
        rules = [
            [f"Use {tool} for {purpose}"],
            [f"Use {tool} for {purpose}", f"Use {rival} for {purpose}"],
            [f"Use {tool} for {purpose}", f"Do not use {tool} for {purpose}"],
            [f"Allow {n} workers for {purpose}" for n in (2, 16)],
        ][number % 4]
        themes += [Theme(_template(rule), None, number if rules[1:] else None) for rule in rules]
    return themes


def padded(rng: random.Random) -> list[Theme]:
    """Long decisions, most of whose words are boilerplate."""

    def pad(say: Say) -> Say:
        return lambda rng: f"{rng.choice(OPENINGS)}: {say(rng)} {rng.choice(CLOSINGS)}"

    return [Theme(pad(theme.say), theme.why, theme.pair) for theme in paraphrased(rng)]


def garbled(rng: random.Random, sentences: list[str]) -> list[Theme]:
    """Real sentences, with a word dropped and two neighbours swapped."""

    def garble(sentence: str) -> Say:
        def say(rng: random.Random) -> str:
            words = sentence.split()
            del words[rng.randrange(len(words))]
            at = rng.randrange(len(words) - 1)
            words[at : at + 2] = words[at + 1], words[at]
            return " ".join(words)

        return say

    return [Theme(garble(sentence)) for sentence in rng.sample(sentences, 100)]


def noise(rng: random.Random) -> str:
    """A one-off: words of the themes, in no theme's combination."""
    words = sorted(set(re.findall(r"[a-z]{5,}", THEMES)) - {"never"})
    return _sentence("{} the {} {} for {} {}".format(*rng.sample(words, 5)))
