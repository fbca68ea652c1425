"""Finding credentials in text by the shapes that their providers give them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple


class Shape(NamedTuple):
    name: str
    keywords: tuple[str, ...]
    """A match holds one of these, in lower case, so most texts need no regular expression."""
    pattern: str
    """Its one group is the secret part."""


class Found(NamedTuple):
    name: str
    start: int
    end: int


def _token(name: str, keywords: str, pattern: str) -> Shape:
    return Shape(name, tuple(keywords.split()), rf"(?a)(?<![\w-]){pattern}")


_TOKENS = (
    _token("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_([A-Za-z0-9]{30,})"),
    _token("a GitHub token", "github_pat_", r"github_pat_(\w{30,})"),
    _token("a GitLab token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-([\w.-]{20,})"),
    _token("an AWS access key", "akia asia", r"A[KS]IA([A-Z0-9]{16})\b"),
    _token("an Anthropic key", "sk-ant-", r"sk-ant-([\w-]{20,})"),
    _token("an OpenAI key", "sk-", r"sk-(?:proj|svcacct|admin)-([\w-]{20,})"),
    _token("an API key", "sk-", r"sk-(?:or-v1-)?([A-Za-z0-9]{20,})"),
    _token("a Google API key", "aiza", r"AIza([\w-]{30,})"),
    _token("a Google OAuth secret", "gocspx- ya29.", r"(?:GOCSPX-|ya29\.)([\w-]{24,})"),
    _token("a Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-([A-Za-z0-9-]{20,})"),
    _token("a Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/([\w/]{30,})"),
    _token("a Discord webhook", "/api/webhooks/", r"discord\.com/api/webhooks/\d+/([\w-]{40,})"),
    _token("a Stripe key", "k_live_ k_test_", r"[sr]k_(?:live|test)_([A-Za-z0-9]{20,})"),
    _token("a webhook secret", "whsec_", r"whsec_([A-Za-z0-9]{24,})"),
    _token("a Hugging Face token", "hf_", r"hf_([A-Za-z0-9]{30,})"),
    _token("an npm token", "npm_", r"npm_([A-Za-z0-9]{30,})"),
    _token("a PyPI token", "pypi-age", r"pypi-AgE([\w-]{40,})"),
    _token("a Docker token", "dckr_pat_", r"dckr_pat_([\w-]{20,})"),
    _token("a SendGrid key", "sg.", r"SG\.([\w-]{20,24}\.[\w-]{39,})"),
    _token("a DigitalOcean token", "_v1_", r"do[opr]_v1_([a-f0-9]{60,})"),
    _token("a Shopify token", "shpat_ shpss_", r"shp(?:at|ss)_([a-f0-9]{32})"),
    _token("a Vault token", "hvs.", r"hvs\.([\w-]{24,})"),
    _token("a Groq key", "gsk_", r"gsk_([A-Za-z0-9]{40,})"),
    _token("an xAI key", "xai-", r"xai-([A-Za-z0-9]{40,})"),
    _token(
        "an Azure key", "accountkey= accesskey=", r"(?:Account|SharedAccess)Key=([\w+/]{40,}=*)"
    ),
    _token("a signed web token", "eyj", r"eyJ([\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})"),
    Shape(
        "an AWS secret key",
        ("secret_access_key", "secretaccesskey"),
        r"(?ai)secret_?access_?key[\"'\s:=]{1,8}([A-Z0-9+/]{40})",
    ),
)
_PRIVATE_KEY = Shape(
    "a private key",
    ("private key",),
    # Key material must follow, because advice may well name the header alone.
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?=[\s\S]{0,160}?[A-Za-z0-9+/]{20})(?:[\w\s+/=:,.\\>]|-(?!----))*(?:-----END [A-Z ]+-----)?)",
)
_URL_PASSWORD = Shape(
    "a password in a URL", ("://",), r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@[\w\[]"
)

_LOCAL_DEFAULT = r"://([a-z]+):\1@(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.-])"

# Too often innocent to refuse a rule for, but not worth sending to a model.
_LIKELY = (
    Shape("a credential", ("--",), r"--(?:password|token|secret|api-key) ([^\s`-][^\s`]*)"),
    Shape("a password", ("mysql", "maria"), r"\b(?:mysql|maria)\w*\b[^\n|;]{0,200}? -p([^\s`]+)"),
    Shape(
        "a password", ("curl",), r"\bcurl\b[^\n|;]{0,400}? (?:-u|--user) ?[^\s:]{1,80}:([^\s`]+)"
    ),
    Shape("a password", ("sshpass", "login"), r"(?:sshpass|\blogin\b[^\n|;]{0,100}?) -p ([^\s`]+)"),
    Shape(
        "a credential",
        ("bearer", "authorization"),
        r"(?i)(?:authorization[\"']?[:=] ?[\"']?(?:basic|token|bearer) |bearer (?=[\w.-]{16}))"
        r"([\w.~+/=-]{6,})",
    ),
    Shape(
        "a credential",
        ("pass", "pwd", "secret", "token", "key"),
        r"(?im)(?:pass(?:word|wd|phrase)|[_-]p(?:ass|wd)|secret|token|(?:api|access|secret|private)"
        r"[_-]?key)(?:\\?[\"'])?(?:[ \t]{0,8}=(?!=)"
        r"|:(?=[ \t]{0,8}(?:\\?[\"']|\S{0,40}\d|\S{1,80}\r?$)))"
        r"[ \t]{0,8}(\"[^\"\n]{1,200}\"|'[^'\n]{1,200}'|[^\s,;&`]+)",
    ),
)

_STAND_IN = (
    r"(?i)^[\"']?(?:\$[{(]|\$[a-z_]+[\"']?$|[<{\[]|%[s(]|%\w+%)|x{5}|^x+$|\*{3}|\.{3}|…"
    r"|example|placeholder|redacted|changeme|^your|your[_-]"
)
_SAMPLE_PASSWORD = r"(?i)(?:my|db|the)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|(?:api_?)?key)"


def _is_placeholder(shape: Shape, secret: str) -> bool:
    if shape is _PRIVATE_KEY:
        return False
    if re.search(_STAND_IN, secret):
        return True
    if shape is _URL_PASSWORD:
        return bool(re.fullmatch(_SAMPLE_PASSWORD, secret))
    return shape in _TOKENS and len(set(secret)) < 4


def _is_local_default(text: str, found: re.Match[str]) -> bool:
    """Whether this is a login such as `postgres:postgres@localhost`, which guards nothing."""
    return bool(re.match(_LOCAL_DEFAULT, text[found.start() : found.end() + 20]))


def _find(text: str, shapes: tuple[Shape, ...]) -> Iterator[Found]:
    lower = text.lower()
    for shape in shapes:
        if not any(keyword in lower for keyword in shape.keywords):
            continue
        for match in re.finditer(shape.pattern, text):
            if not (_is_placeholder(shape, match[1]) or _is_local_default(text, match)):
                yield Found(shape.name, *match.span(0 if shape in _TOKENS else 1))


def credentials(text: str) -> list[str]:
    """What each kind of credential in the text is called."""
    # Most prose has no word as long as the shortest token.
    tokens = _TOKENS if max(map(len, text.split()), default=0) >= 20 else ()
    found = _find(text, (*tokens, _PRIVATE_KEY, _URL_PASSWORD))
    return list(dict.fromkeys(each.name for each in found))


def masked(text: str) -> str:
    """The text without its credentials, nor any value that is labelled as one."""
    found = _find(text, (*_TOKENS, _PRIVATE_KEY, _URL_PASSWORD, *_LIKELY))
    pieces, position = [], 0
    for _, start, end in sorted(found, key=lambda each: each.start):
        if start >= position:
            pieces += [text[position:start], "[redacted]"]
        position = max(position, end)
    return "".join([*pieces, text[position:]])
