"""Picks the standing rules out of a person's words, for corrections and review comments alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import takewhile

from gitlearn.core.detect.cues import FUTURE, LANGUAGES, Language, search
from gitlearn.core.detect.own_words import Sentence, paragraphs

_LEAD_INS = f"^(?:{'|'.join(language.lead_in for language in LANGUAGES)}|@[\\w-]+[,:]? )"
# A sentence that belongs to the rule before it: a reason or an exception.
_SEQUEL = (
    r"^(?:except|unless|but not|the (?:only |one )?exception|excepto|salvo|außer|sauf|除非|ただし)"
    r"|^(?:because|since|otherwise|(?:it|that|they|this)(?:'s| is| are|'ll| will| would| can)?"
    r" (?:break|cause|make|keep|help|leave|avoid|prevent|confuse|hide|slow|faster|slower|safer"
    r"|deprecated|generated|gets?|protected|too )|use .* instead\W*$|porque|si no,|weil|sonst|denn"
    r"|parce qu|car |sinon|因为|因為|否则|不然|なぜなら)|(?:から|ため)です。$"
)
# Where a rule may begin after other business in the same sentence.
_CLAUSE = rf"[;:—–] ?| -+ |,? (?:and|but|so) (?={FUTURE}|we )|, (?={FUTURE}|we |never |always )"
_MAX_CLAUSES = 4
_MAX_SEQUELS = 2
_BACK_TO_TASK = (
    r"(?:[,;—]| -| and) ?(?:and |so |but )?(?:now\b|go ahead|(?:please )?(?:re|un)do )"
    r"|(?:[;—]| -|, so) ?(?:please )?fix (?:the|this|that|it)\b"
)
_REPORTED = r"\b(?:says?|said|reads|wrote|prints|error|warning|message|log|translate|text|add)\b"


def stated_rules(text: str, is_rule: Callable[[Sentence], bool]) -> Iterator[str]:
    """Each sentence that passes `is_rule`, without its lead-in and with its reason or exception."""
    for sentences in paragraphs(text):
        for after, sentence in enumerate(sentences, 1):
            if search(r"[?？][!)]*$", sentence.masked):
                continue
            if rule := next(filter(is_rule, _clauses(sentence)), None):
                sequels = takewhile(_is_sequel, sentences[after : after + _MAX_SEQUELS])
                # Chinese and Japanese put no space between sentences.
                gap = " " if rule.text[-1].isascii() else ""
                yield gap.join(each.text for each in (rule, *sequels))


def standing_language(sentence: Sentence) -> Language | None:
    """The language in which the sentence states a rule that lasts and stands alone."""
    return next((lang for lang in LANGUAGES if says(sentence, lang, lang.standing)), None)


def says(sentence: Sentence, language: Language, cue: str) -> bool:
    """Whether the sentence has the cue, and is neither passing nor dependent on another."""
    return bool(
        search(cue, sentence.masked)
        and not search(language.passing, point(sentence.masked))
        and not search(language.dangling, sentence.masked)
    )


def point(rule: str) -> str:
    """The rule without its reason, which may be tentative or negative when the rule is not."""
    reason = search(r" (?:because|since) |\. [A-Z]", rule)
    return rule[: reason.start()] if reason else rule


def capitalised(rule: str) -> str:
    """With a capital, unless it opens with a name that is spelled without one."""
    first_word = rule.split()[0]
    if not first_word.replace("'", "").isalpha():
        return rule
    return rule[0].upper() + rule[1:]


def _is_sequel(sentence: Sentence) -> bool:
    return bool(search(_SEQUEL, sentence.masked)) and not sentence.masked.endswith(("?", "？"))


def _clauses(sentence: Sentence) -> Iterator[Sentence]:
    """The sentence, then each later clause that could be a rule by itself."""
    if task := search(_BACK_TO_TASK, sentence.masked):
        sentence = sentence[: task.start()]
    for _ in range(_MAX_CLAUSES):
        while lead_in := search(_LEAD_INS, sentence.masked):
            sentence = sentence[lead_in.end() :]
        if sentence.text:
            yield sentence
        boundary = search(_CLAUSE, sentence.masked)
        if not boundary:
            return
        before = sentence.masked[: boundary.start()]
        limited = any(search(language.passing, before) for language in LANGUAGES)
        reported = ":" in boundary[0] and search(_REPORTED, before)
        if limited or reported:
            return
        sentence = sentence[boundary.end() :]
