"""What the usual names of columns, sheets and objects mean."""

import re
import unicodedata
from functools import lru_cache

_ROLES = {
    "assessor": "assessor judge juge nj subject subj sujet participant panelist panellist consumer "
    "user respondent rater taster sorter person observer listener table matrix set gene "
    "panelista consommateur evaluator assesor",
    "item": "item product produit sample stimulus stimuli object card wine beer roi region parcel "
    "producto produkt echantillon",
    "group": "group groupe category pile cluster class sort bin",
    "variable": "variable attribute descriptor axis dimension dim",
    "value": "value rank ranking rating score intensity distance dist dissimilarity similarity "
    "correlation covariance weight presence same coordinate freq",
    "session": "session ses sess replicate replication rep repetition repeat run seance visit",
    "design": "order ordre position serving presentation booth day date time timestamp",
    "x": "x",
    "y": "y",
    "summary": "total sum mean average median sd",
    "remark": "note comment remark",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_QUALIFIERS = {"id", "name", "label", "code", "no", "nr", "number", "num", "coord", "pos", "cm"}
_PAIR_ENDS = re.compile(
    r"from to|source target|row col(umn)?|i j|first second|left right"
    r"|(?P<stem>[a-z]+)(1 (?P=stem)2|a (?P=stem)b|i (?P=stem)j|x (?P=stem)y)"
)
_ASSESSOR_CODE = re.compile(
    r"(j|s|sub|subj|judge|juge|assessor|subject|participant|panell?ist|consumer)[\W_]*\d+", re.I
)
VOCABULARY = re.compile(r"vocab|words", re.I)
ABOUT_ASSESSORS = re.compile(r"judge|assessor|participant|subject|panel|group|design", re.I)
_ABOUT_STUDY = re.compile(
    r"legend|descripti|info|read.?me|licen[cs]e|label|metadata|^(notes?|codes?|about)$", re.I
)


def words_of(name: str) -> list[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower())


@lru_cache(maxsize=4096)
def role(name: str) -> str | None:
    """Return what a column of this name holds: 'user_id' gives 'assessor', 'Judge 3' nothing."""
    if name == "NR":  # FIZZ's number of the replicate
        return "session"
    words = [word for word in words_of(name) if word not in _QUALIFIERS]
    if words[1:] == ["position"] and words[0] in "xy":
        return words[0]
    roles = [_ROLE_OF.get(word) or _ROLE_OF.get(word.removesuffix("s")) for word in words]
    # The last word leads, as in 'sample set'.
    return roles[-1] if roles and all(roles) else None


def is_code_name(name: str) -> bool:
    return bool({"id", "no", "nr", "number", "num"} & set(words_of(name)))


def is_corner(name: str) -> bool:
    """Tell whether a name suits the cell above the row labels."""
    return role(name) is not None or set(words_of(name)) <= _QUALIFIERS


def is_row_count(name: str) -> bool:
    """Tell whether this is what R or pandas calls a first column that had no name."""
    return name in ("", "Unnamed: 0", "...1", "#", "index")


def is_one_of_a_series(names: list[str], column: int) -> bool:
    """Tell whether a column is numbered like another, as J1 is like J2."""
    if (stem := re.match(r"\D*(?=\d)", names[column])) is None or is_row_count(names[column]):
        return False
    same = re.compile(re.escape(stem[0]) + r"\d")
    return any(k != column and same.match(name) for k, name in enumerate(names))


def are_pair_ends(first: str, second: str) -> bool:
    return bool(_PAIR_ENDS.fullmatch(" ".join("".join(words_of(name)) for name in (first, second))))


def are_assessor_codes(names: list[str]) -> bool:
    return all(map(_ASSESSOR_CODE.fullmatch, names))


def is_side_material(path: str, is_file: bool = False) -> bool:
    """Tell whether a sheet, object or file of this name accompanies the tables."""
    name = path.rpartition("/")[2]
    is_about = VOCABULARY.search(name) or _ABOUT_STUDY.search(name) or role(name) == "summary"
    return bool(is_about) or (is_file and name.lower() in ("participants", "groups"))
