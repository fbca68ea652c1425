"""What the relation function knows about words. Entries are folded and have no apostrophes."""

from __future__ import annotations

from gitlearn.core.tools import RIVAL_TOOLS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(group.split()) for group in text.split(","))


# Words that say nothing about a rule's subject: grammar, and the padding of advice.
FILLER = _words("""
    a an the this that these those it its they them their there we our you your i me my one ones
    is are was were be been being am do does did done has have had will would can could may might
    shall of on at as by for in into to from with within via across through throughout about per
    and or also both either each every all any some such other own same just very too more most
    which who what how here etc like up than over
    need needs needed required remember sure make makes making get gets used using usage
    allowed permitted ok okay fine acceptable preferred recommended
    proper properly appropriate appropriately correct correctly good best better well directly
    improve improves improving enhance enhances help helps readability maintainability usability
    approach approaches practice practices principle principles strategy strategies mechanism
    mechanisms technique techniques way ways
    now henceforth possible relevant actually really simply carefully ever
""")

# The same in other languages, and scraps such as those of "e.g.". In capitals these are names.
OTHER_FILLER = _words("""
    e g s us
    el la los las un una de del al en y o que se es son para por con lo su debe debes hay está están
    le les une des du et ou est sont pour dans sur il faut vous ne doit à
    der die das den dem ein eine einen und oder ist sind für mit zu im von du sie wir muss soll darf
    permitido permitidos autorisé autorisés erlaubt
    的 了 请 要 应 该 须 在 是 和 与 把 都 使用 采用 必须 应该 应当 需要 可以 允许 总是 始终 务必
    一定 用 使 必ず 常に なければならない なければなりません なければいけない ないといけない
""")

# Verbs whose object is the thing chosen, as in "use X".
CHOOSING = _words("""
    use prefer favor favour choose pick adopt leverage utilize employ
    usa usar uses utiliza utilizar utilise utilisez utiliser verwende verwenden benutze nutze
""")


# What follows these says how or where, as in "store it in Redis".
MEANS = CHOOSING | _words("with using via in into under to from")

# Other words that open an instruction, which ends the reach of an earlier negation.
URGING = _words("""
    always must should please ensure keep follow implement maintain provide apply try consider
    siempre toujours immer bitte
""")

# These deny their whole clause: "X is not allowed" says what "never X" says.
NEGATIONS = _words("""
    not never dont doesnt didnt cannot cant wont isnt arent wasnt werent shouldnt mustnt neednt
    hasnt havent forbidden prohibited banned disallowed discouraged forget
    nunca jamás prohibido prohibidos pas jamais interdit interdits aucun aucune
    nicht nie niemals kein keine keinen keinem keiner verboten não niet nooit geen inte aldrig
    ikke nigdy не никогда нельзя नहीं मत لا không
    不 不要 不得 不能 不可以 不应 不用 不允许 禁止 严禁 切勿 请勿 勿 别 別 没 沒 无需 永远不 绝不
    ない ません 避け べからず
""")

# These deny only what follows them.
REJECTIONS = _words("""
    no avoid avoiding without skip omit stop refrain forbid disallow ban
    evita evitar evite sin évitez évite éviter sans vermeide vermeiden ohne statt anstatt
    避免 而不是 而非
""")

# Pairs of words that deny what follows them.
CONTRASTS = frozenset(_groups("instead of, rather than, opposed to, vez de, lugar de, lieu de"))

# After these, "over" denies what follows.
PREFERRING = _words("prefer prefers preferred favor favour choose prioritize prioritise use pick")

# What follows these is a circumstance or a reason, neither urged nor forbidden.
CONDITIONS = _words("""
    when whenever if unless while where wherever until once before after except
    prevent prevents preventing reduce reduces reducing avoids eliminates ensures
    cuando si antes después quand lorsque avant après wenn falls bevor vor nach
""")
REASONS = _words("because since so porque parce weil 因为")

# Conditions that are part of the subject too.
LIMITING = _words("before after unless except until antes después avant après vor nach")

# Adding one of these to a rule makes it another rule.
QUALIFIERS = LIMITING | _words("""
    off out down less fewer least only non rarely seldom sparingly sometimes optional deprecated
    obsolete disable remove drop ignore exclude reject deny block wrong bad harmful unnecessary
    solo sólo salvo seulement sauf nur außer 前 后 後 只 仅 除 非 无 無 未
""")

# Filler for finding related texts. But a text that has one of a kind repeats none that lacks it.
FORCES = {
    "permitted": _words("allowed permitted ok okay fine acceptable may might can could"),
    "partly": _words("some several"),
    "either": _words("or either"),
    "other": _words("other"),
    "same": _words("same"),
    "past": _words("was were"),
}
# Likewise, before a number.
BOUNDS = {"above": _words("over more above least"), "below": _words("most up under below within")}
COPULAS = _words("is are was were be been")
# These end a clause, and the next one is urged.
TURNS = _words("but then instead rather sino pero mais sondern aber 而是 但是")

# These end a clause and deny it.
DISMISSALS = _words("ではなく じゃなく ないで せず")

DENYING = NEGATIONS | REJECTIONS | DISMISSALS | {"over"} | {first for first, _ in CONTRASTS}

# Exchanging what stands on the two sides of these reverses the meaning.
ORDERING = _words("before after than into to from then over antes avant vor")
PIVOTS = ORDERING | _words("for with in")

# Words of scripts without spaces that must be read whole. The last merely look like negations.
UNSPACED = frozenset(
    word
    for word in OTHER_FILLER | NEGATIONS | REJECTIONS | REASONS | TURNS | DISMISSALS
    if word[0] >= "\u3041" and word[1:]
) | _words("不同 不断 不仅 特别 区别 分别 类别 级别 识别 别名 特別 区別 識別 個別 別名 少ない")

# A number after these names a thing, as in "step 2".
NUMBERED = _words("""
    rule step item case issue ticket phase stage task lesson learning note tip example number
    service module shard node host server worker job team table
""")

# A number after these, or before a unit, is an amount.
MEASURES = _words("""
    to at of is are be under over below above than most least within after every exactly only about
    max maximum min minimum limit timeout length width size depth count port version coverage
    use = < > <= >= == : 为 是 过 到 は を
""")
UNITS = _words("""
    % ms s sec second minute min hour h day week month year kb mb gb tb byte bit px rem space
    character char column line time retry attempt worker thread reviewer approval level item
    秒 分 次 个 行 天 回 文 segundos secondes sekunden
""")
NUMBERS = {
    word: str(value)
    for value, word in enumerate(
        ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), start=2
    )
} | {"twice": "2"}

# The first word of each group stands for the rest.
SYNONYMS = _groups("""
    run execute invoke, remove delete, check verify validate, create generate, add include,
    put place store, directory folder dir, documentation docs document doc, repository repo,
    configuration config, function method, dependency package library,
    parameter argument param arg, variable var, environment env, database db, application app,
    descriptive meaningful, big large huge, small short concise, fast quick, change modify edit,
    before prior, production prod, specification spec, async asynchronous, sync synchronous,
    start begin launch, lint linter, format formatter, postgres postgresql, code codebase,
    clear clarity clarify, precise accurate exact, explain describe, communicate convey,
    purpose intent, consistent uniform, convention standard guideline,
    ambiguous vague unclear, expensive costly, often frequently, reduce minimize decrease,
    optimize optimise, behavior behaviour, color colour, fix repair, show display,
    kubernetes k8s, javascript js, typescript ts, indent indentation, second sec, character char
""")

# Choices that exclude each other for one purpose.
RIVALS = RIVAL_TOOLS + _groups("""
    tabs spaces, camelcase pascalcase snake kebab, rebase squash, stdout stderr,
    sync async, single double, lowercase uppercase, absolute relative, singular plural, == ===
""")

# Opposites, which two sound rules may still use of one subject.
OPPOSITES = _groups("""
    before after, enable disable, allow deny block, add remove, true false, server client,
    public private, min max, minimum maximum, increase decrease, first last, mutable immutable,
    explicit implicit, big small, lazy eager, static dynamic, ascending descending, accept reject,
    manual automatic, show hide, < <= > >=, 前 后 後, antes después, avant après, vor nach
""")
