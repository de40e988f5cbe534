"""From the spellings of labels to classes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from wingspan.arrays import Ints
from wingspan.errors import InvalidInput, listing, quote
from wingspan.tables.cleaning.labels import AS_TYPED, Labels, spelling_key, tidy

_GENOTYPE = re.compile(r"(([a-z])/?\2)+")  # In `BB`, `Bb` and `AaBb`, letter case is the meaning.
_SLIP_RATIO = 4  # A spelling this many times rarer than one that is a letter away is likely a slip.
_SHORTEST_SLIP = 5


def to_classes(labels: Labels, codes: Ints, literal: bool) -> tuple[list[str], Ints, list[str]]:
    """The classes of the rows that have these `codes`, each row's class, and notes."""
    texts = labels.spellings
    groups: dict[str, dict[int, int]] = {}
    for code, count in enumerate(np.bincount(codes).tolist()):
        if count:
            groups.setdefault(texts[code] if literal else spelling_key(texts[code]), {})[code] = count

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
    merged = {c: sorted(texts[code] for code in members[c]) for c in classes if len(members[c]) > 1}
    return classes, class_of[codes], [*_on_merged(merged), *_on_punctuation(classes), *_on_slips(counts)]


def _on_merged(merged: dict[str, list[str]]) -> Iterator[str]:
    if merged:
        shown = (f"{listing(map(quote, texts), len(texts), 3)} as {quote(c)}" for c, texts in merged.items())
        yield (
            "Labels that differ only in letter case, spacing or form were merged: "
            f"{listing(shown, len(merged), 5)} ({AS_TYPED})."
        )


def _on_punctuation(classes: Sequence[str]) -> Iterator[str]:
    by_letters: dict[str, list[str]] = {}
    for label in classes:
        if any(map(str.isalpha, label)):
            by_letters.setdefault(re.sub(r"[\W_]", "", label), []).append(label)
    if alike := [" and ".join(map(quote, group[:2])) for group in by_letters.values() if len(group) > 1]:
        yield f"Classes that differ only in punctuation were kept apart: {listing(alike, len(alike), 5)}."


def _on_slips(counts: dict[str, int]) -> Iterator[str]:
    """Two names are a slip apart if they are the same once a letter is dropped from either, or from each."""
    commonest: dict[str, str] = {}
    slips: dict[str, str] = {}
    for label in sorted(counts, key=counts.__getitem__, reverse=True):
        key = label.casefold()
        if len(key) < _SHORTEST_SLIP:
            continue
        # A last word of one letter, as in `Apis sp. A`, is meant.
        dropped = (
            key[:at] + key[at + 1 :]
            for at, letter in enumerate(key)
            if letter.isalpha() and key[at - 1 :] != f" {letter}"
        )
        for shortened in (key, *dropped):
            other = commonest.setdefault(shortened, label)
            if counts[other] >= _SLIP_RATIO * counts[label]:
                slips[label] = f"{quote(label)} for {quote(other)}"
    if slips:
        yield f"These rare classes were kept, but may be misspelt: {listing(slips.values(), len(slips), 5)}."
