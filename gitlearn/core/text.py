"""Small conversions of people's text: titles, slugs, single lines, numbers and dates."""

from __future__ import annotations

import re
from datetime import date, datetime, timezone

TITLE_LENGTH = 72
CODE_SPAN = r"``(?:[^`\n]|`(?!`)){1,500}``|`[^`\n]+`"
# A mark that ends a sentence if a space follows: not the dot of an abbreviation.
_FULL_STOP = (
    # Looking ahead first spares every other character all the looks behind.
    r"(?=[.!?])"
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!\bcf)(?<!\bincl)(?<!\bapprox)"
    r"(?<!\bz\.B)(?<!\bz\. B)(?<!\bd\.h)(?<!\bd\. h)(?<!\bbzw)(?<!\bggf)(?<!\busw)"
    r"(?<!\bp\. e[jx])(?!(?<=\b[zdp])\. (?:B|h|e[jx])\.)[.!?]"
)
# Closing emphasis, quotes and brackets belong to the sentence that they follow.
_SENTENCE_END = rf"{_FULL_STOP}[*_\"')]{{0,3}}(?=\s|$)|[。！？]|$"
_DATE_FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%Y年%m月%d日", "%d %m %Y", "%m %d %Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    if limit is None or len(line) <= limit:
        return line
    cut = line[: limit - 1]
    if " " in cut[limit // 2 :]:
        cut = cut.rpartition(" ")[0]
    return cut.rstrip(" ,;:") + "…"


def line_ending(text: str) -> str:
    """The line end to use when adding to a text: that of its first line, or else a line feed."""
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def uncapitalised(text: str) -> str:
    """A sentence as a later clause. `I`, and names in capitals, stay as they are."""
    first, space, rest = text.partition(" ")
    if first.istitle() and first != "I":
        first = first.lower()
    return first + space + rest


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, each on one line. Code spans are never split."""
    line = one_line(text)
    masked = re.sub(CODE_SPAN, lambda span: "x" * len(span[0]), line)
    return [line[span] for span in sentence_spans(masked)]


def sentence_spans(line: str) -> list[slice]:
    """Where each sentence of a single-spaced line is. First mask whatever must not be split."""
    spans = []
    start = 0
    for end in re.finditer(_SENTENCE_END, line):
        if line.startswith(" ", start):
            start += 1
        if start < end.end():
            spans.append(slice(start, end.end()))
        start = end.end()
    return spans


def derive_title(body: str) -> str:
    """The first sentence, or its first clause if that is long."""
    line = _opening_line(body)
    # Stored headings are compared with this title, so it ends at a bare stop even inside code.
    sentence = re.split(rf"{_FULL_STOP}(?:\s|$)|[。！？]", line)[0]
    if len(sentence) > TITLE_LENGTH:
        clause = re.split(r"[;:] | [-–—] |,? (?:because|since|so that) | \(|[；，]", sentence)[0]
        if len(clause) >= TITLE_LENGTH // 3:
            sentence = clause
    title = one_line(sentence.rstrip(": ") or line, TITLE_LENGTH)
    if title.endswith("…") and title.count("`") % 2:
        title += "`"  # Close the code span that was cut short.
    return title


def _opening_line(body: str) -> str:
    """The first paragraph as one line, without its marker or a list or code block that follows."""
    paragraph = body
    for line in body.splitlines():
        if not re.match(r"\s*(```|~~~|<!--|$)", line):
            paragraph = body[body.index(line) :].split("\n\n")[0]
            break
    opening = re.split(r"\n\s*(?:[-*+] |\d+\. |```|~~~)", paragraph[:1000])[0]
    return one_line(re.sub(r"^\s*(?:#+|[-*+>]|\d+\.)\s+", "", opening))


def slug(text: str, limit: int = 40) -> str:
    """ASCII only: file systems disagree about how to spell anything else."""
    # Every hook imports this module, and none makes a slug.
    import unicodedata

    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall(r"[a-z0-9]+", plain.replace("'", "")))
    return words if len(words) <= limit else words[: limit + 1].rsplit("-", 1)[0][:limit]


def keyword(text: str) -> str:
    """`Tool usage` and `TOOL_USAGE` are `tool-usage`."""
    return "-".join(text.lower().replace("_", " ").split())


def parse_fraction(text: str) -> float:
    """Read `0.9`, `0,9` or `90%`. Raises ValueError outside 0 to 1."""
    number = text.strip().replace(",", ".")
    value = round(float(number[:-1]) / 100, 10) if number.endswith("%") else float(number)
    if not 0 <= value <= 1:
        raise ValueError(text)
    return value


def parse_date(text: str) -> str:
    """An ISO date from any unambiguous spelling. The ValueError says what is wrong."""
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        pass
    day = re.sub(r"(?i)[T ,]+\d\d?:\d\d.*|(?<=\d)(st|nd|rd|th)\b", "", text[:60])
    spaced = " ".join(re.split(r"[-/., ]+", day)).strip()
    readings = set()
    for layout in _DATE_FORMATS:
        try:
            readings.add(datetime.strptime(spaced, layout).date().isoformat())
        except ValueError:
            continue
    if len(readings) == 1:
        return readings.pop()
    why = f"could be {' or '.join(sorted(readings))}" if readings else "is not a date"
    raise ValueError(f"'{text}' {why}: write it as YYYY-MM-DD")


def now() -> datetime:
    return datetime.now(timezone.utc)


def timestamp(when: datetime) -> str:
    """Fixed width and UTC, so that text order is time order."""
    return when.astimezone(timezone.utc).isoformat(timespec="microseconds")[:-6] + "Z"


def parse_time(text: str) -> datetime:
    """A time from an ISO time, or the start of a day in any spelling. UTC unless it says."""
    try:
        when = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        when = datetime.fromisoformat(parse_date(text))
    if not 1970 <= when.year < 9000:
        raise ValueError(f"'{text}' is out of range: give a date near today")
    return when if when.tzinfo else when.replace(tzinfo=timezone.utc)


def printable(text: str) -> str:
    """Spell out what a terminal would obey or hide, so that a reviewer sees it."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    hidden = (
        "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff"
        "\ud800-\udfff\U000e0000-\U000e007f]"
    )
    return re.sub(hidden, lambda found: f"<U+{ord(found[0]):04X}>", text)


def markdown_text(text: str) -> str:
    """One line that renders as itself in a forge's table cell, and mentions nobody."""
    escaped = re.sub(r"[\\`*_\[\]|~#!$]", r"\\\g<0>", printable(one_line(text)))
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("@", "@&#8203;")):
        escaped = escaped.replace(character, entity)
    return escaped
