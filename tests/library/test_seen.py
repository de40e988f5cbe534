"""Which rows a version was trained on, and how sure its figures on the others are. All are synthetic."""

import numpy as np
import pandas as pd
import pytest

import wingspan
from tests.bees import FEATURES, SPECIES, bees, coarse_bees


def train(table, **options):
    return wingspan.train(table, features=FEATURES, basis="log", regularization=0.001, **options)


@pytest.mark.parametrize("decimals", [(0, 1, 0), (0, 2, 0), (0, 2, 1), (1, 2, 1), (1, 3, 1), (2, 3, 2)])
@pytest.mark.parametrize("trained_rows", [40, 1000])
def test_fresh_rows_are_fresh_and_the_training_file_is_seen_however_coarse(decimals, trained_rows):
    table = bees(trained_rows, decimals=decimals)
    model = train(table, folds=0)
    fresh = [bees(rows, seed, decimals=decimals) for seed in range(1, 5) for rows in (5, 25, 450, 1100)]
    assert [model.evaluate(each, check=False).seen for each in fresh] == [0] * len(fresh)
    if trained_rows > 40 or decimals >= (1, 2, 1):
        grown = pd.concat([table, fresh[0]]).sample(frac=1, random_state=0)
        assert model.evaluate(grown, check=False).seen == trained_rows


@pytest.mark.parametrize(
    "saved",
    [
        lambda values: values.round(9),
        lambda values: values.round(3),
        lambda values: values.astype(np.float32).astype(float),
        lambda values: values.map("{:.5g}".format),
    ],
)
def test_the_training_file_is_seen_when_it_is_rounded_and_relabelled(saved):
    table = bees(300, decimals=(15, 15, 15))
    both = pd.concat([table, bees(20, 1, decimals=(15, 15, 15))])
    both = both.assign(**dict(saved(both[FEATURES]).items()), species=np.roll(both["species"], 1))
    found = train(table).evaluate(both, check=False)
    assert (found.rows, found.seen) == (20, 300)


def test_ids_that_start_again_or_were_numbered_anew_mislead_nobody():
    model = train(bees(120, first_id=1), id="id")
    assert model.evaluate(bees(80, 1, first_id=1)).seen == 0
    renumbered = pd.concat([bees(120)[::-1], bees(10, 1)]).assign(id=range(1, 131))
    assert model.evaluate(renumbered).seen == 120


def test_coarse_rows_that_coincide_count_as_independent():
    (figures,) = train(coarse_bees(1000, 0)).evaluate(coarse_bees(450, 1)).versions
    assert figures.independent_rows == 450


def test_an_interval_allows_for_copies_and_groups_as_a_training_does():
    def by_site(count, seed):
        table, random = bees(count, seed, scatter=0.1), np.random.default_rng(seed)
        sites = np.arange(count) % 12
        effects = np.exp(random.normal(0, 0.2, (12, 3, 3)))[sites, table["species"].map(SPECIES.index)]
        return table.assign(**dict((table[FEATURES] * effects).items()), site=sites + 100 * seed)

    model, fresh = train(by_site(600, 0), group="site"), by_site(360, 1)

    def worth(table):
        return model.evaluate(table, check=False).versions[0].independent_rows

    alone = fresh.drop(columns="site")
    assert worth(fresh) < 120 and worth(alone) > 300
    assert worth(pd.concat([alone] * 4)) == pytest.approx(worth(alone), rel=0.1)


def test_a_specimen_that_the_training_found_by_its_column_is_seen_when_measured_again():
    table, random = bees(100).assign(specimen=[f"s{at}" for at in range(100)]), np.random.default_rng(1)

    def measured():
        return table.assign(**(table[FEATURES] * random.normal(1, 0.004, (100, 3))).round(4))

    model = train(pd.concat([measured(), measured()]))
    fresh = bees(30, seed=2).assign(specimen=[f"t{at}" for at in range(30)])
    found = model.evaluate(pd.concat([measured(), fresh]))
    assert (model.version.found_id, found.seen, found.rows) == ("specimen", 100, 30)
