"""From the spellings of labels to classes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from wingspan.arrays import Ints
from wingspan.errors import InvalidInput, listing, quote
from wingspan.tables.cleaning.labels import AS_TYPED, Labels, spelling_key, tidy
from wingspan.tables.cleaning.taxa import Taxon, are_one, is_species, names_a_sex_or_caste, taxon_of

_GENOTYPE = re.compile(r"(([a-z])/?\2)+")  # In `BB`, `Bb` and `AaBb`, letter case is the meaning.
_WITH_CAPITAL_WORD = re.compile(r"([A-Z][a-z]+(?: [a-z]+){1,2}) \(?[A-Z][a-z]")
_SLIP_RATIO = 4  # A spelling this many times rarer than one that is a letter away is likely a slip.
_SHORTEST_SLIP = 5


def to_classes(
    labels: Labels, codes: Ints, literal: bool, *, taxa: bool = True
) -> tuple[list[str], Ints, list[str]]:
    """The classes of the rows that have these `codes`, each row's class, and notes.

    `taxa` says whether the rules for scientific names apply.
    """
    texts = labels.spellings
    groups: dict[str, dict[int, int]] = {}
    for code, count in enumerate(np.bincount(codes).tolist()):
        if count:
            groups.setdefault(texts[code] if literal else spelling_key(texts[code]), {})[code] = count
    if taxa and not literal:
        groups = _by_taxon(groups, texts)

    members: dict[str, dict[int, int]] = {}
    for key, group in groups.items():
        votes: Counter[str] = Counter()
        for code, count in group.items():
            votes[texts[code] if literal else tidy(texts[code])] += count
        if _GENOTYPE.fullmatch(key) and len({text.replace(" ", "") for text in votes}) > 1:
            raise InvalidInput(
                f"The labels {listing(map(quote, sorted(votes)), len(votes))} may be one class or, like "
                "genotypes, several. Spell them alike, or keep them apart with literal_labels=true.",
                code="ambiguous_labels",
            )
        members[max(sorted(votes), key=votes.__getitem__)] = group
    classes = sorted(members)
    class_of = np.zeros(len(texts), np.intp)
    for position, label in enumerate(classes):
        class_of[list(members[label])] = position
    counts = {label: sum(members[label].values()) for label in classes}
    spellings = {label: sorted({texts[code] for code in members[label]}) for label in classes}
    merged = {label: each for label, each in spellings.items() if len(each) > 1}
    notes = [*_on_merged(merged), *_on_punctuation(classes), *_on_slips(counts)]
    return classes, class_of[codes], [*notes, *_on_authors(classes)] if taxa and not literal else notes


def _by_taxon(groups: dict[str, dict[int, int]], texts: Sequence[str]) -> dict[str, dict[int, int]]:
    """Joins the groups of spellings that name one taxon. Each is judged by its commonest spelling."""
    taxa = [
        taxon_of(texts[max(group, key=lambda code: (group[code], texts[code]))]) for group in groups.values()
    ]
    by_key: dict[str, list[Taxon]] = {}
    for taxon in taxa:
        by_key.setdefault(taxon.key, []).append(taxon)
    disputed = {key for key, alike in by_key.items() if len(alike) > 1 and not are_one(alike)}
    joined: dict[str, dict[int, int]] = {}
    for taxon, group in zip(taxa, groups.values(), strict=True):
        joined.setdefault(" ".join(taxon) if taxon.key in disputed else taxon.key, {}).update(group)
    return joined


def spelt_like(values: Sequence[str], texts: Sequence[str]) -> list[int | None]:
    """Which of a version's classes, or of a category's values, each text is, by its spelling alone."""
    exact = {value: number for number, value in enumerate(values)}
    if exact.keys() >= set(texts):
        return list(map(exact.get, texts))
    keys = list(map(spelling_key, values))
    # Where training kept spellings apart, only the very one will do.
    alike = {key: number for number, key in enumerate(keys)} if len(set(keys)) == len(keys) else {}
    return [exact[text] if text in exact else alike.get(spelling_key(text)) for text in texts]


def positions_among(classes: Sequence[str], texts: Sequence[str]) -> list[int | None]:
    """Which of a version's classes each label is. One that is spelt like none may name the taxon of one."""
    positions = spelt_like(classes, texts)
    by_key: dict[str, list[tuple[int, Taxon]]] = {}
    for number, taxon in enumerate(map(taxon_of, classes) if None in positions else ()):
        by_key.setdefault(taxon.key, []).append((number, taxon))

    def named(taxon: Taxon) -> int | None:
        alike = by_key.get(taxon.key, [])
        fitting = [number for number, each in alike if each == taxon] or [
            number for number, each in alike if each.agrees_with(taxon)
        ]
        return fitting[0] if len(fitting) == 1 else None

    return [named(taxon_of(text)) if at is None else at for text, at in zip(texts, positions, strict=True)]


def _on_merged(merged: dict[str, list[str]]) -> Iterator[str]:
    if merged:
        shown = (f"{listing(map(quote, texts), len(texts), 3)} as {quote(c)}" for c, texts in merged.items())
        yield (
            "Labels that are spellings of one name were merged: "
            f"{listing(shown, len(merged), 5)} ({AS_TYPED})."
        )


def _on_punctuation(classes: Sequence[str]) -> Iterator[str]:
    by_letters: dict[str, list[str]] = {}
    for label in classes:
        if any(map(str.isalpha, label)):
            by_letters.setdefault(re.sub(r"[\W_]", "", label), []).append(label)
    if alike := [" and ".join(map(quote, group[:2])) for group in by_letters.values() if len(group) > 1]:
        yield f"Classes that differ only in punctuation were kept apart: {listing(alike, len(alike), 5)}."


def _with_possible_authors(classes: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """A capital word after a species that is a class too was not taken for an author, but may be one."""
    species = {taxon_of(label).key: label for label in classes if is_species(label)}
    return {
        label: species[key]
        for label in labels
        if (longer := _WITH_CAPITAL_WORD.match(label))
        and not names_a_sex_or_caste(label)
        and species.get(key := taxon_of(longer[1]).key, label) != label
    }


def _on_authors(classes: Sequence[str]) -> Iterator[str]:
    pairs = [
        f"{quote(bare)} and {quote(label)}"
        for label, bare in _with_possible_authors(classes, classes).items()
    ]
    if pairs:
        yield f"Classes that may differ only by an author were kept apart: {listing(pairs, len(pairs), 5)}."


def slips_among(classes: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """For each label that is one letter from a class, or adds what may be an author to it, that class."""
    by_form = {form: label for label in classes for form in _slipped_forms(label)}
    slips = {label: by_form[form] for label in labels for form in _slipped_forms(label) if form in by_form}
    return slips | _with_possible_authors(classes, labels)


def _slipped_forms(label: str) -> Iterator[str]:
    """Two names are a slip apart if they are the same once a letter is dropped from either, or from each."""
    key = tidy(label).casefold().replace("_", " ")
    if len(key) >= _SHORTEST_SLIP:
        yield key
        for at, letter in enumerate(key):
            # A last word of one letter, as in `Apis sp. A`, is meant.
            if letter.isalpha() and key[at - 1 :] not in (
                f" {letter}",
                f"_{letter}",
                f"-{letter}",
                f".{letter}",
            ):
                yield key[:at] + key[at + 1 :]


def _on_slips(counts: dict[str, int]) -> Iterator[str]:
    commonest: dict[str, str] = {}
    slips: dict[str, str] = {}
    for label in sorted(counts, key=counts.__getitem__, reverse=True):
        for form in _slipped_forms(label):
            other = commonest.setdefault(form, label)
            if counts[other] >= _SLIP_RATIO * counts[label]:
                slips[label] = f"{quote(label)} for {quote(other)}"
    if slips:
        yield f"These rare classes were kept, but may be misspelt: {listing(slips.values(), len(slips), 5)}."
