"""The languages whose word forms find each other. To add one, add its entry to `LANGUAGES`."""

from collections.abc import Callable
from dataclasses import dataclass

import py_rust_stemmers
import Stemmer

Stem = Callable[[str], str]
Rewrites = tuple[tuple[str, str], ...]  # patterns and their replacements, which Python and Java must read alike


def snowball_2(name: str) -> Stem:
    """The generation of the Snowball stemmers that Lucene has, so that a cluster stems a word as Orbweave does."""
    return py_rust_stemmers.SnowballStemmer(name).stem_word


def snowball_3(name: str) -> Stem:
    """The current generation, for the languages that the library above lacks."""
    return Stemmer.Stemmer(name).stemWord


@dataclass(frozen=True, slots=True)
class Language:
    name: str  # as Snowball, tantivy and Lucene call it
    stemmer: Callable[[str], Stem] | None = snowball_2
    # Its stemmer is applied to every word of its script, whatever the language of the page.
    stems_its_script: bool = False
    in_lucene: bool = True  # a cluster has this stemmer too, for the queries that are sent to it directly
    stop_list: bool = False  # tantivy has a list of its stop words
    rewrites: Rewrites = ()  # of a word, before it is stemmed
    stem_rewrites: Rewrites = ()  # of its stem
    has_prefixes: bool = False  # a stem may follow an attached article, preposition or other prefix
    prefix_pattern: str = ""  # for such prefixes, where they can't be told from a word's own first letters
    elisions: tuple[str, ...] = ()  # short words that are attached with an apostrophe
    compounds: bool = False  # it writes compounds as one word


# By the code that engine.extract.language gives a page.
LANGUAGES = {
    "en": Language("english", stems_its_script=True),
    "ru": Language(
        "russian",
        stems_its_script=True,
        stop_list=True,
        # Folding has turned й into и, and the stemmer needs it back. Verbs such as строить have a real и.
        rewrites=(("(?<=[аеиуыэюя])и|(?<=о)и(?!т$|ть|тся|л|м$|шь)", "й"),),
        # A vowel that only some forms have, as in список and списки, or ячеек and ячейка.
        stem_rewrites=(("(?<=..[^аеиоуыэюя])[ое](?=[кц]$)", ""), ("(?<=.[аео])е(?=к$)", "й")),
    ),
    # The stemmer gives a noun different stems with and without its article, and in the feminine plural.
    "ar": Language(
        "arabic",
        stems_its_script=True,
        has_prefixes=True,
        rewrites=(("^[وف]?(?:[بك]?ال|لل)(?=..)", ""), ("(?<=...)ات$", "")),
    ),
    "ca": Language("catalan", snowball_3, elisions=("d", "l", "m", "n", "s", "t")),
    "cs": Language("czech", snowball_3, in_lucene=False),
    "da": Language("danish", stop_list=True, compounds=True),
    # An umlaut may be written as ae, oe or ue.
    "de": Language("german", stop_list=True, compounds=True, rewrites=(("(?<=[aou])(?<![aeq]u)e", ""),)),
    "el": Language("greek"),
    # A final z is a c in the plural, as in luz and luces.
    "es": Language("spanish", stop_list=True, stem_rewrites=(("z$", "c"),)),
    "et": Language("estonian", snowball_3, compounds=True),
    "eu": Language("basque", snowball_3),
    "fa": Language("persian", snowball_3, in_lucene=False),
    "fi": Language("finnish", stop_list=True, compounds=True),
    "fr": Language(
        "french",
        stop_list=True,
        elisions=("c", "d", "j", "l", "m", "n", "qu", "s", "t", "jusqu", "lorsqu", "puisqu", "quoiqu"),
    ),
    "ga": Language("irish", snowball_3, elisions=("b", "d", "m")),
    "he": Language("hebrew", None, in_lucene=False, has_prefixes=True, prefix_pattern="ו?ש?[בכלמ]?ה?(?=...)"),
    "hi": Language("hindi", snowball_3),
    "hr": Language("serbian", snowball_3),
    "hu": Language("hungarian", stop_list=True, compounds=True),
    "hy": Language("armenian", snowball_3),
    "id": Language("indonesian", snowball_3, has_prefixes=True),
    "it": Language(
        "italian",
        stop_list=True,
        elisions=("c", "d", "l", "un", "all", "coll", "dall", "dell", "nell", "sull", "quell", "quest"),
    ),
    "lt": Language("lithuanian", snowball_3),
    "ne": Language("nepali", snowball_3),
    "nl": Language("dutch", stop_list=True, compounds=True),
    "no": Language("norwegian", stop_list=True, compounds=True),
    "pl": Language("polish", snowball_3, in_lucene=False),
    # The stemmer misses the plurals that change the word's ending, as in versões, manuais, papéis and imagens.
    "pt": Language(
        "portuguese",
        stop_list=True,
        rewrites=(
            ("ões$", "ão"),
            ("(?<=..)oes$", "ao"),
            ("(?<=..)ais$", "al"),
            ("(?<=...)[ée]is$", "el"),
            ("ns$", "m"),
        ),
    ),
    # The stemmer knows ș and ț only in their older form, with a cedilla.
    "ro": Language("romanian", rewrites=(("ș", "ş"), ("ț", "ţ"))),
    "sr": Language("serbian", snowball_3),
    "sv": Language("swedish", stop_list=True, compounds=True),
    "ta": Language("tamil"),
    "tr": Language("turkish"),
    "yi": Language("yiddish", snowball_3),
}

SCRIPT_LANGUAGES = tuple(code for code, language in LANGUAGES.items() if language.stems_its_script)
# The others are stemmed only on the pages that are written in them.
PAGE_LANGUAGES = tuple(code for code in LANGUAGES if code not in SCRIPT_LANGUAGES)
