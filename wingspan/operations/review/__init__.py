"""One review, before the fit, of any table that would change a model.

`contract` guards the model's clients, `identity` asks which specimens the rows are, and `agreement` asks
whether the earlier version finds the new rows plausible.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from wingspan.dataset import Dataset
from wingspan.errors import Code, Conflict
from wingspan.operations.review import agreement, contract, identity
from wingspan.operations.review.findings import with_excerpt
from wingspan.schemas.review import Finding, Kind, Review
from wingspan.schemas.version import StoredVersion
from wingspan.tables import Collection, ColumnSpec, header_key
from wingspan.tables.cleaning.labels import Labels, tidy
from wingspan.tables.merging import Changes, as_replacement

OWN_CODES: tuple[Code, ...] = ("other_columns", "lacks_classes", "nothing_new")
ON_STORED_ROWS: tuple[Kind, ...] = ("not_sent_again",)  # the others number the table's rows


def of_addition(changes: Changes, parent: StoredVersion, sha256: str) -> Review:
    findings = [
        *identity.on_addition(changes, parent.superseded),
        *identity.on_row_numbers(changes, parent, sha256),
    ]
    if not changes.matches.ids_start_again:  # or else the rows were compared with the wrong ones
        findings += agreement.on_agreement(changes, parent)
    return _summed_up(changes, parent, [*findings, *identity.on_shared_ids(changes)])


def of_replacement(collection: Collection, live: StoredVersion, specimens: bytes | None) -> Review:
    """Without the live version's `specimens`, all rows count as new."""
    from wingspan.tables.specimens import from_parquet

    spec, names = collection.spec, [category.name for category in live.categories]
    if findings := [*contract.on_columns((live.features, names), (spec.features, spec.category_names))]:
        classes = _new(collection.labels, live.classes)
        return _all_added(len(collection), live.data.rows, classes, {}, findings)
    rows = _in_terms_of(live, collection)
    earlier = (
        from_parquet(specimens, ColumnSpec.from_version(live, labelled=True))
        if specimens
        else rows.take(np.arange(0))
    )
    changes = as_replacement(rows, earlier)
    withdrawn = int(changes.withdrawn.sum()) if specimens else live.data.rows
    findings = [
        *contract.on_classes(live.classes, rows.labels.values(literal=True)),
        *contract.on_size(live.data.rows, len(rows), withdrawn if specimens else withdrawn - len(rows)),
        *agreement.on_agreement(changes, live),
        *identity.on_shared_ids(changes),
    ]
    return _summed_up(changes, live, findings).model_copy(update={"withdrawn": withdrawn})


def of_first_table(dataset: Dataset) -> Review:
    """For a dry run, where there is no model to change."""
    values = {category.name: category.values for category in dataset.categories}
    return _all_added(len(dataset.labels), 0, dataset.classes, values, [])


def refusal(findings: Iterable[Finding], review: Review | None = None) -> Conflict:
    stopping = [finding for finding in findings if finding.stops]
    code = stopping[0].kind if stopping[0].kind in OWN_CODES else "doubtful_table"
    detail = " ".join(finding.detail for finding in stopping[:2])
    way_on = "" if "promote=true" in detail else " If the table is right as it is, give promote=true."
    error = Conflict(f"{detail} Nothing was stored.{way_on}", code=code)
    error.review = review
    return error


def _all_added(
    rows: int, withdrawn: int, classes: list[str], values: dict[str, list[str]], findings: list[Finding]
) -> Review:
    return Review(
        added=rows,
        replaced=0,
        relabelled=0,
        withdrawn=withdrawn,
        unchanged=0,
        new_classes=classes,
        new_values=values,
        findings=findings,
    )


def _summed_up(changes: Changes, version: StoredVersion, findings: Iterable[Finding]) -> Review:
    rows = changes.rows.take(np.flatnonzero(changes.added | changes.corrected))
    new_values = {each.name: _new(rows.texts[each.name], each.values) for each in version.categories}
    shown = [
        with_excerpt(each, changes.earlier if each.kind in ON_STORED_ROWS else changes.rows)
        for each in findings
    ]
    return Review(
        added=changes.added.sum(),
        replaced=changes.replaced.sum(),
        relabelled=changes.relabelled.sum(),
        withdrawn=changes.withdrawn.sum(),
        unchanged=changes.unchanged.sum(),
        new_classes=_new(rows.labels, version.classes),
        new_values={name: values for name, values in new_values.items() if values},
        findings=sorted(shown, key=lambda finding: not finding.stops),
    )


def _in_terms_of(live: StoredVersion, collection: Collection) -> Collection:
    """With the live version's names for its categories and source, and its spellings."""
    by_key = {header_key(name): column for name, column in collection.texts.items()}
    names = [*(category.name for category in live.categories), live.source.name if live.source else ""]
    texts = collection.texts | {name: by_key[key] for name in names if (key := header_key(name)) in by_key}
    renamed = replace(collection, spec=replace(collection.spec, categories=live.categories), texts=texts)
    return renamed.spelt_as(live.classes, live.categories)


def _new(column: Labels, known: list[str]) -> list[str]:
    """`column` is spelt as the version is."""
    return sorted(set(column.values(column.literal)) - set(map(tidy, known)))
