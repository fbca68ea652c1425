"""How each language marks a standing rule, as patterns over one sentence."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

VERB = (
    "(?:use|add|run|write|keep|put|make|check|ask|avoid|prefer|include|cite|start|end|name|call"
    "|follow|commit|push|test|format|update|create|set|leave|give|show|tell|answer|reply|respond"
    "|explain|link|spell|mention|wrap|log|return|pin|sign|open|read|be|do|stick|stop|skip|remove"
    "|limit|place|store|import|document|verify|ensure|remember|rebase|squash|lead|refer|treat"
    "|merge|deploy|release|edit|mock|prefix|review|install|indent|hard-?code|force-push|ship|sort"
    "|swallow|catch|raise|throw|validate|share|publish|modify|touch|delete|rely)"
)
# A verb's bare form: "never commit" instructs, where "never worked" and "always fails" report.
BARE_VERB = (
    r"(?!(?:mind|again|ever|before|once|the|an?|in|on|at|so|too|this|that|it|i|you|we|and|or|but"
    r"|been|seen|heard|had|got|gotten|done|knew|thought|saw|said|did|was|were|made|found|ran|went"
    r"|told|meant|took|came|gonna|happy|glad|good|nice|great|true|false|null|same|get|see|know"
    r"|seem|forget(?! to)|wonder|end up|have(?! to)|hit|reach|receive|learn|fail|crash)\b)"
    r"(?:[a-z-]+(?<!ed)(?<!ing)(?<![^su]s)|embed|feed|seed|bring|ping|proceed|exceed)\b"
)
# A plural with no article names a kind of thing: "headings", not "the heading".
KIND = (
    r"(?!(?:the|this|that|these|those|its?|my|your|both|some|other|there|which|what|we|you|i|an?"
    r"|perhaps|always|sometimes|yes|thanks|besides|lines|changes)\b)"
    r"(?:[\w-]+ ){0,2}?[a-z-]{2,}[^\Wsuia_]s\b(?![./]\w)"
)
DONT = r"(?:do not|don'?t)"
FUTURE = (
    r"\b(?:from now on|from here on|going forwards?|moving forward|henceforth|next time"
    r"|in (?:the )?future|for future reference|as a (?:general )?rule)\b"
)
_PROJECT = r"(?:repo|repository|project|codebase|code base|team|company|monorepo|blog|site)"
_HERE = rf"\b(?:in|on|for|across) (?:this|our) {_PROJECT}\b"
# What may come before an imperative: a condition, a scope or a courtesy.
OPENING = (
    r"^(?:(?:when|whenever|before|after|if|in|for|on|unless) [^,]{1,100}, )?"
    r"(?:(?:please|just|remember to|make sure (?:to|you)|be sure to|let'?s|try to"
    r"|i (?:want|need|'d like) you to),? ){0,2}"
)
_MUST = r"(?:should|must|need to|needs to|have to|has to)"
_ORDER = rf"(?:{VERB}|always|never|only|no|{DONT})\b"

_ES_ORDER = (
    "(?:usa|utiliza|ejecuta|escribe|añade|agrega|haz|pon|incluye|revisa|comprueba|responde"
    "|pregunta|mantén|evita|cita|corre|crea|usar|utilizar|ejecutar|escribir|hay que|debes)"
)
_DE_ORDER = (
    "(?:verwende|benutze?|nutze?|nimm|schreibe?|führe?|mache?|prüfe?|teste|frage?|antworte|füge?"
    "|halte?|vermeide|committe|pushe?|lösche?|ändere|erstelle|setze?|lass|(?:verwend|nutz)en sie)"
)
_FR_ORDER = (
    r"(?:(?:utilis|lanc|ajout|vérifi|exécut|demand|gard|évit|cit|test|pens|cré)(?:e|ez|er)"
    r"|écris|écrivez|fais|faites|mets|mettez|réponds|répondez|il faut|tu dois|vous devez)"
)
_JA_ORDER = (
    "(?:ください|下さい|[しっいんえけめれせ][てで]ね?|ないで|こと|ように|禁止|使う|ましょう)"
    "(?:[。！、]|$)"
)


@dataclass(frozen=True)
class Language:
    """Patterns, compiled on first use by `search`."""

    # Every cue contains one of these, so text with none need not be split into sentences.
    stems: str
    # Interjections before the point, which are dropped.
    lead_in: str
    # States a rule for all future work.
    standing: str
    # Says to use one thing and not another, which lasts only if they are tools or conventions.
    contrast: str
    # Limits the sentence to the task in hand, or makes it a question or a guess.
    passing: str
    # Points at something said elsewhere, so the sentence cannot stand alone.
    dangling: str
    prohibition: str


ENGLISH = Language(
    stems="always ever from forward hence time future rule prefer use using don not stop "
    "convention policy style only",
    lead_in=r"(?:(?:no+|nope|wrong|stop|wait|again|remember|note|important|rule|reminder|nit"
    r"|nitpick|minor|suggestion|todo|tip|right|great|good|nice|perfect|look|well|thanks|thank you"
    r"|that'?s (?:wrong|not right)|one more thing|i (?:already )?told you(?: before)?|as i said"
    r"|how many times (?:do i have to|must i) (?:tell you|say (?:it|this))|for the last time)"
    r"(?: \([\w -]{1,20}\))?(?: ?[,.!:;—–]+| -+) *|(?:ugh+|argh+|hm+|oh|ah|hey|ok|okay|yes|yeah"
    r"|actually|also|and|but|so|btw|by the way|fyi|sorry|seriously|please|pls|nit|remember that"
    r"|i(?:'ve| have)? (?:already )?(?:told|asked) you to"
    r"|no(?= (?:use|we|don'?t|never|always)\b))\b[,.!:]* +)",
    standing=rf"{OPENING}(?:always|never(?:,? ever,?)?|{DONT} ever) {BARE_VERB}"
    rf"|{OPENING}(?:we|you) (?:{_MUST} (?:always|never)|always {_MUST}) {BARE_VERB}"
    rf"|{OPENING}we (?:always|never) {VERB} "
    rf"|^{KIND} (?:should|must) (?:always|never) "
    rf"|^(?:(?:in|for) [^,]{{1,30}},? )?{FUTURE}(?: [^,]{{1,60}},|[,:]| -)? "
    rf"(?:please |you |we |let'?s |just )?{_ORDER}"
    rf"|^(?:from now on|going forward|henceforth),? (?:please )?(?:{BARE_VERB}|{KIND} go)"
    r"(?! (?:is|are|will)\b)"
    rf"|^(?!next time (?:the|it|this|that) ){FUTURE}.*\b(?:{_MUST}|i (?:want|expect)|i'd like)\b"
    rf"|(?:{OPENING}{_ORDER}|\b{_MUST}\b)(?:(?! (?:so|to|for|we|i|in case) ).)*"
    rf" {FUTURE}(?:[.!,;]| because|$)"
    rf"|{OPENING}{_ORDER}.* (?:from now on|going forward)\b"
    rf"|^(?:whenever|every time|each time|any ?time) (?:you|we) [^,]{{1,100}}, (?:please )?{_ORDER}"
    rf"|{OPENING}(?:we|i) (?:(?:always|generally|usually) )?prefer .* (?:over|rather than) "
    rf"|{OPENING}we (?:only )?(?:use|prefer) (?:(?!and |but |is )\S+ ){{1,6}}"
    r"(?:(?:and )?not |instead of |(?:here|everywhere)(?:[.!,;]| because|$))"
    rf"|{OPENING}we {DONT} (?:use|allow|commit|push) "
    rf"|^{_HERE},? (?:we )?(?:use|prefer|only|always|never|{DONT})\b"
    rf"|^(?:we )?(?:use|prefer|{DONT}) (?!the ).*{_HERE}"
    rf"|^(?:this|our) {_PROJECT} uses .*\b(?:not|instead of)\b"
    r"|^(?:our|the (?:team|project|house)) (?:convention|rule|policy|style) is (?:to |that )",
    contrast=r"^use (?:\S+ ){1,4}?(?:and |- |— )?(?<!is )(?:not|instead of|rather than|never) "
    rf"|^(?:{DONT} use|stop using)\b",
    passing=r"\b(?:for now|right now|yet|this time|this once|today|tonight|for the moment"
    r"|for the time being|temporarily|just here|maybe|perhaps|might|never ?mind"
    r"|forward(?: with|, let'?s)|(?:can|could) you"
    r"|(?:in|for|during) this (?:task|session|pr|case|one|change|run|function|test|commit))\b"
    r"|\b(?:says?|said|reads|prints|wrote):? (?:_|always|never|to )"
    r"|^(?:why|how|what|should|can|could|would|do (?:we|you)|does|is|are)\b",
    dangling=r"\b(?:always|never|ever|not|don'?t|on,?|forward,?|time,?|future,?|please) "
    r"(?!sure|ensure|check|verify|remember|assume)[a-z]+ (?:it|them|so|like (?:this|that)"
    rf"|(?:this|that|these|those)(?! {_PROJECT}| \w+: \S))\b(?!-)"
    r"|^[a-z]+ (?:it|them|this|that)\b(?<!in this)(?<!on this)(?<!for this)(?! repo| project)"
    r"|\b(?:like (?:this|that)|(?:this|that) way|the same|be (?:more )?careful|do better)\W*$",
    prohibition=r"\b(?:never|don'?t|do not|avoid|stop|must not|mustn't|should not|shouldn't)\b"
    r"|^no\b",
)
SPANISH = Language(
    stems="ahora adelante futuro vez siempre nunca jamás usa use utili mos",
    lead_in=r"¡?(?:no|oye|vale|bueno|por favor|recuerda|gracias|otra vez|uf+)[,.!:]+ *",
    standing=r"(?:a partir de ahora|de ahora en adelante|desde ahora|en el futuro|la próxima vez)"
    rf".*\b(?:{_ES_ORDER}|no \w+[ae]s|nunca|usamos)\b"
    rf"|^(?:{_ES_ORDER}|no \w+[ae]s)\b.*\b(?:siempre|nunca|jamás|a partir de ahora|en adelante)\b"
    rf"|^siempre {_ES_ORDER}\b|^(?:nunca|jamás) (?:(?!has\b)\w+(?:es|as)|{_ES_ORDER}) \S"
    r"|\b(?:siempre|nunca|aquí|no) (?:usamos|utilizamos|hacemos|escribimos)\b"
    r"|\b(?:usamos|utilizamos) .*\b(?:no|siempre|en vez de|en lugar de)\b",
    contrast=r"^(?:usa|utiliza) .*\b(?:no|en vez de|en lugar de)\b|^no (?:uses|utilices) ",
    passing=r"¿|\b(?:por ahora|de momento|por el momento|todavía|aún|esta vez|hoy|quizás?"
    r"|por qué)\b",
    dangling=r"\b(?:hagas|haz|hacer|uses|usa) (?:eso|esto)\b|\b(?:lo hagas|hazlo|hacerlo)\b",
    prohibition=r"\b(?:nunca|jamás|evita|no \w+(?:[ae]s|amos))\b",
)
GERMAN = Language(
    stems="jetzt sofort nun künftig zukunft nächste immer stets nie verwend nutz nimm",
    lead_in=r"(?:nein|nee|doch|also|danke|ach|nochmal|merk dir|falsch)[,.!:]+ *",
    standing=r"(?:ab jetzt|ab sofort|von nun an|(?:zu)?künftig|in zukunft|nächste[sn] mal)"
    rf".*\b(?:bitte|immer(?! noch)|nie|niemals|keine?|nur|soll\w*|{_DE_ORDER}|verwenden|nutzen"
    r"|\w+st du)\b"
    rf"|^(?:bitte )?{_DE_ORDER}\b.*\b(?:immer(?! noch)|stets|nie|niemals|ab jetzt|ab sofort"
    r"|künftig|in zukunft)\b"
    r"|^(?:bitte )?(?:immer|stets|nie|niemals) (?!noch|wieder|wenn|diese).*\w(?:en|ern)(?:[.!,]|$)"
    r"|\b(?:wir (?:verwenden|nutzen|benutzen)|(?:verwenden|nutzen|benutzen) wir)\b"
    r"(?:(?! und | aber ).)*\b(?:immer|nie|niemals|nicht|keine?|statt|hier)\b"
    r"|^wir (?!haben|hatten|waren|wurden|konnten)\w+en (?:nie|niemals)\b",
    contrast=r"^(?:bitte )?(?:verwende|benutze?|nutze?|nimm) .*\b(?:nicht|statt|anstatt|kein)\b",
    passing=r"\b(?:vorerst|erst ?mal|noch nicht|diesmal|heute|im moment|vielleicht|warum)\b",
    dangling=r"\b(?:mache?|tu|lass) (?:das|es|dies)\b|\bso ?(?:et)?was\b",
    prohibition=r"\b(?:nie|niemals|keine?|vermeide|nicht mehr)\b",
)
FRENCH = Language(
    stems="désormais dorénavant maintenant avenir fois toujours jamais utilis",
    lead_in=r"(?:non|bon|merci|attends|pff+|encore une fois|s'il (?:te|vous) plaît) ?[,.!:]+ *",
    standing=r"(?:désormais|dorénavant|[àa] partir de maintenant|[àa] l'avenir|la prochaine fois)"
    rf".*\b(?:{_FR_ORDER}|jamais|merci de)\b"
    rf"|^{_FR_ORDER}\b.*\b(?:toujours|désormais|dorénavant|à l'avenir|à partir de maintenant)\b"
    r"|^toujours \w+(?:er|ir|re)\b|^(?:ne |n')(?!marche|fonctionne|a\b|est\b)(?:\w+ )?jamais\b"
    r"|^il (?:ne faut jamais|faut toujours)\b"
    r"|\b(?:on|nous) (?:n')?utilis(?:e|ons)\b.*\b(?:toujours|jamais|pas|ici|plutôt que)\b",
    contrast=r"^utilisez? .*\b(?:pas|plutôt que|au lieu de)\b|^n'utilisez? pas ",
    passing=r"\b(?:pour l'instant|pour le moment|pas encore|cette fois|aujourd'hui|peut-être"
    r"|pourquoi)\b",
    dangling=r"\b(?:(?:re)?fai(?:s|tes|re)|jamais|toujours|comme) (?:ça|cela|ceci)\b",
    prohibition=r"\b(?:jamais|évitez?)\b|\b(?:ne |n')\w+ (?:pas|plus)\b",
)
CHINESE = Language(
    stems="后 後 次 现在 現在 永 绝 絕 任何 始 总是 一律 不 用",
    lead_in=r"(?:不对|不對|不是|不行|不|错了|哎|唉|好的|记住|記住|注意|另外|谢谢)[，,。！!：:]+ *",
    standing=r"(?:^|[，,请請你们們])(?:以后|以後|今后|今後|往后|下次|从现在(?:开始|起)|從現在(?:開始|起))"
    r".*(?:都|请|請|要|别|別|用|必须|必須|记得|記得|一律|先)"
    r"|(?:永远|永遠|绝对|絕對|任何时候都)(?:不要|别|別|不许|不准)|^[请請]?(?:始终|始終|总是|永远|一律)(?:使?用|要|先)"
    r"|一律使?用|每次.{0,20}都(?:要|必须|必須)|我[们們].{0,8}(?:从不|從不|从来不|[都只不]使?用|统一使?用)"
    r"|我[们們].{0,8}用.{1,30}(?:不用|不是)",
    contrast=r"(?:不要|别|別|不)使?用|用.{1,30}(?:而不是|不是)",
    passing=r"暂时|暫時|这次|這次|今天|先不|先别|再说|再說|可能|也许|为什么|為什麼|[吗嗎呢]\W*$",
    dangling=r"[这這那][样樣么麼](?:做|干|写|了|\W|$)",
    prohibition=r"不要|[别別]|禁止|不许|不准|从不|從不|从来不",
)
JAPANESE = Language(
    stems="後 から 常に 必ず いつも 毎回 絶対 決して 使 禁止",
    lead_in=r"(?:いいえ|いや|違います|違う|ちがう|だめ|ダメ|あと|えっと)[、,。！!]+ *",
    standing=r"(?:今後(?!の)|これからは|次回から|次からは|以後|常に(?<!非常に)|必ず(?!しも)"
    r"|いつも(?!あり)|毎回|絶対に?|決して)"
    rf".*{_JA_ORDER}|(?:うち|この(?:プロジェクト|リポジトリ|チーム))では.*(?:使|禁止)",
    contrast=r"(?:ではなく|じゃなく|の代わりに).*使|使わないで",
    passing=r"今回|今は|今だけ|今日|とりあえず|一旦|いったん|まだ|かも|なぜ|[すの]か\W*$",
    dangling=r"(?:それ|これ|あれ)[はを]|そんな|そういう|そうし|こうし",
    prohibition=r"ないで|ないこと|ないように|禁止|ません",
)
LANGUAGES = (ENGLISH, SPANISH, GERMAN, FRENCH, JAPANESE, CHINESE)


def has_stem(text: str) -> bool:
    lowered = text.lower()
    return any(stem in lowered for language in LANGUAGES for stem in language.stems.split())


def search(pattern: str, text: str) -> re.Match[str] | None:
    return _compiled(pattern).search(text)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)
