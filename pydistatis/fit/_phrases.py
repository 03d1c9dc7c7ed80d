"""From what assessors typed to the words and phrases that they meant."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

# Apostrophes and decimal points stay inside a word; combining marks belong to their letter.
_LETTER = r"[\w\u0300-\u036f\u0900-\u0dff]|(?<=\w)'(?=\w)|(?<=\d)[.,](?=\d)"
_PLAIN_WORD = re.compile(rf"(?:{_LETTER})+")
_WORD = re.compile(rf"(?:{_LETTER}|(?<=\w)[-/&](?=\w))+")
_SEPARATOR = re.compile(r"[;|\n\r\u3001\uff0c\uff1b]|(?<!\d)[,/]|[,/](?!\d)")
_BREAK = re.compile(rf"{_SEPARATOR.pattern}|[!?\u3002]|\.(?!\d)")
_PILE = "(?:gr|grp|group|groupe|grupo|gruppe|pile|tas|cat|category|cluster|class|set)"
_CODE = re.compile(rf"[a-z]|[\W\d_]*|(?:[a-z]|{_PILE})[\W_]*\d+|{_PILE}[\W_]+(?:[a-z]|[ivx]+)")


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# English and French. No filler counts on its own, and padding goes from the ends of a phrase too.
_PADDING = _set_of(
    "a an the and or but also it it's its is are was were this they they're "
    "le la les un une des et ou mais c'est est"
)
_FILLERS = _PADDING | _set_of(
    "of with in on at to for from as by be been has have had that these those there i i'm my me "
    "we you which so all de du au aux en avec je il ce qui que"
)
# A modifier changes the meaning of the word after it.
_NEGATIONS = _set_of(
    "no not non never without lacks lacking lack isn't aren't wasn't doesn't don't didn't hardly "
    "barely neither nor pas sans manque"
)
_MODIFIERS = _NEGATIONS | _set_of(
    "very too less more most least slightly quite rather really somewhat fairly extremely overly "
    "bit little lot much few enough très trop peu plus moins assez légèrement"
)
_LINKING_VERBS = _set_of("taste smell feel seem look like")

# The texts are lists of phrases if this share of those with several words are, with short entries.
_LEAST_LISTS, _LONGEST_ENTRY = 0.1, 4


def tidy(text: object) -> str:
    """Return a text in lower case, with one spelling of accents and apostrophes."""
    text = unicodedata.normalize("NFC", str(text))
    return text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").lower()


def is_pile_code(name: str) -> bool:
    """Tell whether a name only numbers a pile, as "G1", "group B" and "3" do.

    Parameters
    ----------
    name : str

    Returns
    -------
    bool

    Examples
    --------
    >>> from pydistatis.fit import is_pile_code
    >>> is_pile_code("Group 2"), is_pile_code("CO2")
    (True, False)
    """
    return bool(_CODE.fullmatch(name.casefold()))


def split_verbatim(text: str, separator: str | None) -> set[str]:
    """Return every word, or everything between the separators."""
    parts = _PLAIN_WORD.findall(text) if separator is None else text.split(separator.lower())
    return {" ".join(part.split()) for part in parts}


def are_lists(texts: Sequence[str]) -> bool:
    """Tell lists such as "acid; soft fruits" from prose, and from words with spaces between."""
    n_words = np.array([len(_PLAIN_WORD.findall(text)) for text in texts])
    n_entries = np.array([sum(map(bool, map(str.strip, _SEPARATOR.split(x)))) for x in texts])
    is_list = (n_entries > 1) & (n_words <= _LONGEST_ENTRY * n_entries)
    is_list |= np.array([";" in text for text in texts], bool)
    return bool(is_list.sum() >= max(1, _LEAST_LISTS * np.sum(n_words > 1)))


def split_phrases(text: str, separator: str | None) -> set[str]:
    """Return what stands between the separators, without the padding at either end."""
    phrases = set()
    for part in _BREAK.split(text) if separator is None else text.split(separator.lower()):
        words = _WORD.findall(part)
        if not all(word in _FILLERS or word in _MODIFIERS for word in words):
            kept = [k for k, word in enumerate(words) if word not in _PADDING]
            # "A little" and "a few" do not mean "little" and "few".
            has_article = kept[0] and words[kept[0] - 1] == "a" and words[kept[0]] in _MODIFIERS
            phrase = " ".join(words[kept[0] - has_article : kept[-1] + 1])
            if not (is_pile_code(phrase) or is_pile_code(" ".join(words))):
                phrases.add(phrase)
    return phrases


def split_words(text: str) -> set[str]:
    """Return the words that say something, each with the modifiers before it."""
    found = set()
    for clause in _BREAK.split(text):
        if is_pile_code(clause.strip()):
            continue
        pending: list[str] = []
        for word in _WORD.findall(clause):
            if word in _MODIFIERS:
                pending.append(word)
            elif word in ("and", "but", "et", "mais"):
                pending = []
            elif pending and pending[-1] in _NEGATIONS and word in _LINKING_VERBS:
                pending.append(word)
            elif word not in _FILLERS and not is_pile_code(word):
                found.add(" ".join([*pending, word]))
                pending = []
        if pending and pending[-1] in _LINKING_VERBS:
            found.add(" ".join(pending))
    return found
