"""Scientific names: which spellings name one taxon, and which name none (docs/names.md).

A label may as well be a caste, a strain or a code, which a parser of names takes for an author. So only what
can hardly be anything else counts here, and authors that disagree keep their labels apart.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import NamedTuple

from wingspan.tables.cleaning.labels import spelling_key, tidy

_LONGEST_NAME = 200  # characters, which bounds the work of the patterns
_MOST_AUTHORSHIPS = 20  # ways to cite one name
_SAME_STEM = 4  # letters, as Linné and Linnaeus share

_GENUS = r"(?:[A-Za-z]{3,}|[A-Z][a-z]{0,2}\.)"
_STARTS_AS_NAME = re.compile(rf"{_GENUS} (?:\([A-Z][a-z]*\.?\) )?[A-Za-z][a-z]")
_SUBGENUS = re.compile(rf"^({_GENUS}) \([A-Z][a-z]*\.?\)")
_RANK = re.compile(r" (?:ssp|subsp)\b\.? ?(?=[a-z]{3})")
_FULL_STOP = re.compile(r"( [a-z]{4,})\.$")
_QUALIFIER_DOT = re.compile(r"(?<= )(spp?|aff|nr|cf|indet)\.")

_PARTICLE = r"(?:d[aeiu]|de[lnr]|dall[ae]|l[ae]|v[ao]n|y|in|ex|et|al\.?|and|&)"
_SURNAME = r"(?:d['’])?[^\W\d_a-z][^\s\d(),&]*+"
_AUTHORS = rf"(?:{_PARTICLE} )*+{_SURNAME}(?:,? (?:{_SURNAME}|{_PARTICLE}(?![^ ,)])))*+"
_YEAR = r"1[7-9]\d\d|20\d\d"
_CITED = re.compile(
    rf"(?P<name>{_GENUS}(?P<epithets>(?: (?!{_PARTICLE} |spp? )[a-z][a-z-]++){{0,2}}))(?:,? |(?=\())"
    rf"(?P<bracket>\()?(?P<authors>{_AUTHORS})(?:(?P<comma>,)? ?\[?(?P<year>{_YEAR})\]?)?(?(bracket)\))"
)
_CITED_IN_CAPITALS = re.compile(r"\([^)]*|\w+\.?(?=,? \d{4})|\b\w\.")
# With no year, a word after a name is as likely a strain or a place, unless it is one of these.
_PLAINLY_AUTHORS = re.compile(r".*\.|.* (?:&|et) .*|Linnaeus|Linné|Fabricius")
_SEX_OR_CASTE = re.compile(
    r"\b(?:(?:fe)?male|queen|worker|drone|gyne|soldier|major|minor|alate"
    r"|adult|juvenile|larva|nymph|pupa)[es]?\b",
    re.IGNORECASE,
)

_NO_NAME = r"indet(?:erminate|ermined)?|undet(?:ermined)?|unid(?:ent|entified)?|unknown"
_NOTHING_KNOWN = re.compile(
    rf"(?i:(?:gen\.? )?(?:sp\.? )?(?:{_NO_NAME})(?: spp?| species)?\.?|not (?:determined|identified))"
    r"|[Ss]pp?\.?"  # but `SP` is a code
)
_GENUS_ALONE = re.compile(rf"{_GENUS}(?: \(\w+\))?(?: (?:gen|spp?|spec|{_NO_NAME})\b\.?)+", re.IGNORECASE)
_DOUBT = re.compile(r"\(\?+\)|(?<![^ ])\?+|\?+(?![^ ])|(?<![^ ])(?:[Cc]fr?\.|cfr?(?= ))")
_SPECIES = re.compile(rf"{_GENUS} (?!(?:spp?|aff|nr|near)\b)[a-z][a-z-]++(?!\d)")


class Taxon(NamedTuple):
    key: str  # what all the spellings of its name share
    authors: str = ""
    year: str = ""

    def agrees_with(self, other: "Taxon") -> bool:
        """Of two that have one key: whether their authors and years, where they give any, are the same."""
        if self.year and other.year and self.year != other.year:
            return False
        surnames = product(*(re.findall(_SURNAME, each.authors) for each in (self, other)))
        dated = bool(self.year and other.year)
        return not (self.authors and other.authors) or any(_one_author(a, b, dated) for a, b in surnames)


def taxon_of(text: str) -> Taxon:
    """A label that is no scientific name has its `spelling_key`."""
    name = _plain(text)
    cited = _CITED.fullmatch(name) if len(name) <= _LONGEST_NAME else None
    if cited and _is_authorship(cited):
        return Taxon(spelling_key(cited["name"]), cited["authors"], cited["year"] or "")
    return Taxon(spelling_key(name))


def are_one(taxa: Iterable[Taxon]) -> bool:
    """Of some that have one key."""
    different = set(taxa)
    return len(different) <= _MOST_AUTHORSHIPS and all(
        one.agrees_with(other) for one, other in combinations(different, 2)
    )


def is_species(text: str) -> bool:
    return bool(_SPECIES.match(_plain(text)))


def names_a_sex_or_caste(text: str) -> bool:
    return bool(_SEX_OR_CASTE.search(text))


def undetermined(texts: Sequence[str], known: Sequence[str], named_as_taxa: bool) -> list[int]:
    """The positions of the labels that could stand for another of them, or for one of the `known` classes."""
    names = [_plain(text[:_LONGEST_NAME]) for text in texts]
    candidates = [at for at, name in enumerate(names) if _is_open(name)]
    if not candidates:
        return []
    names += [_plain(text[:_LONGEST_NAME]) for text in known]
    firm = [name for name in names if not _is_open(name)]
    genera = {_genus(name) for name in firm if _SPECIES.match(name)}
    keys = {taxon_of(name).key for name in firm}

    def is_undetermined(name: str) -> bool:
        if name.casefold() == "unknown":  # which may be meant as a class among sexes or castes
            return named_as_taxa or bool(genera)
        sure = _DOUBT.sub("", name)
        return bool(_NOTHING_KNOWN.fullmatch(name)) or _genus(sure) in genera or taxon_of(sure).key in keys

    return [at for at in candidates if is_undetermined(names[at])]


def _is_open(name: str) -> bool:
    return bool(_NOTHING_KNOWN.fullmatch(name) or _GENUS_ALONE.fullmatch(name) or _DOUBT.search(name))


def _plain(text: str) -> str:
    """A scientific name with spaces for underscores, in its usual case, and with no subgenus or rank."""
    if len(text := tidy(text)) > _LONGEST_NAME:
        return text
    name = " ".join(re.sub(r"(?<!\d)_|_(?!\d)", " ", text).split())
    if name.isupper():
        name = _CITED_IN_CAPITALS.sub(lambda author: author[0].title(), name.capitalize())
    if not _STARTS_AS_NAME.match(_DOUBT.sub("", name).strip().replace("  ", " ")):
        return text
    name = _FULL_STOP.sub(r"\1", name)
    return _QUALIFIER_DOT.sub(r"\1 ", _RANK.sub(" ", _SUBGENUS.sub(r"\1", name))).replace("  ", " ").strip()


def _is_authorship(cited: re.Match[str]) -> bool:
    authors = cited["authors"]
    if names_a_sex_or_caste(authors):
        return False
    if not cited["epithets"]:  # as in `Bombus Latreille, 1802`
        return bool(cited["comma"])
    return bool(cited["year"] or _PLAINLY_AUTHORS.fullmatch(authors))


def _one_author(one: str, other: str, dated: bool) -> bool:
    one, other = one.casefold(), other.casefold()
    if dated and one[:_SAME_STEM] == other[:_SAME_STEM]:
        return True
    return one == other or _abbreviates(one, other) or _abbreviates(other, one)


def _abbreviates(short: str, full: str) -> bool:
    return short.endswith(".") and full.startswith(short[:-1])


def _genus(name: str) -> str:
    return name.strip().partition(" ")[0].casefold()
