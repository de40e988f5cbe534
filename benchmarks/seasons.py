"""Whole seasons on the public tables, through a real server: which weeks does the review stop?

python -m benchmarks.seasons ../shared/data
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

import wingspan
from benchmarks.catches import swapped
from benchmarks.doubt import SOURCES
from benchmarks.report import meets
from benchmarks.tables import show
from tests.measurements import tasks
from tests.server import Server

WEEK, WEEKS, SEASONS = 25, 12, 3
MOST_FIRST_ROWS = 1_500
MOVED_TABLES = "penguins", "bee_wings", "ants"
PENGUINS = ["Culmen Length (mm)", "Culmen Depth (mm)", "Flipper Length (mm)", "Body Mass (g)"]
KINDS = "ordinary", "new source", "names it", "x10", "x10 in five", "swapped", "moved", "half wrong"


def read(folder, name):
    """The measurements with their gaps, the label, and the source where there is one."""
    task = tasks(folder)[name]
    frame = pd.read_csv(folder / task["file"], low_memory=False, **task["read"])
    features = PENGUINS if name == "penguins" else task["features"]
    table = frame[features].assign(
        label=frame[task["label"]].astype("string").str.strip(), site=frame.get(SOURCES.get(name))
    )
    return table.dropna(subset="label").dropna(subset=features, how="all"), features


def draw_week(rest, random):
    """Of the collection's mix, of another, or of hardly more than one class."""
    sizes = rest["label"].value_counts()
    concentration = random.choice([0, 1, 0.2])
    mix = random.gamma(concentration, size=len(sizes)) + 1e-9 if concentration else sizes
    odds = rest["label"].map(mix / sizes).to_numpy(float)
    return rest.iloc[random.choice(len(rest), WEEK, replace=False, p=odds / odds.sum())]


def slips(week, rest, features, random):
    """Labels that move within a run of one class change nothing, so that week has the collection's mix."""
    column = random.choice([name for name in features if week[name].notna().mean() > 0.5])
    yield "x10", week.assign(**{column: week[column] * 10})
    yield "x10 in five", week.assign(**{column: week[column] * np.where(np.arange(WEEK) < 5, 10, 1)})
    if (mixed_up := swapped(week[features], rest[features].median(), random)) is not None:
        yield "swapped", week.assign(**dict(mixed_up.items()))
    usual = rest.sample(WEEK, random_state=random)
    yield "moved", usual.assign(label=np.roll(usual["label"], random.choice([-1, 1])))
    classes = sorted(rest["label"].unique())
    another = usual["label"].map(dict(zip(classes, np.roll(classes, 1), strict=True)))
    yield "half wrong", usual.assign(label=usual["label"].where(np.arange(WEEK) % 2 == 0, another))


def play(client, table, features, model, random):
    """Each week's slips are tried as dry runs, and then the week is added."""
    table = table.sample(frac=1, random_state=random)
    size = min(len(table) // 3, MOST_FIRST_ROWS)
    client.train(table[:size], model=model, features=features)
    rest = table[size:]
    for _ in range(min(WEEKS, len(rest) // WEEK)):
        week = draw_week(rest, random)
        for kind, slip in slips(week, rest, features, random):
            yield kind, client.train(slip, model=model, add_to="live", dry_run=True).stops
        rest = rest.drop(week.index)
        try:
            version = client.train(week, model=model, add_to="live")
        except wingspan.Conflict:
            version = client.train(week, model=model, add_to="live", promote=True)
        yield "ordinary", version.review.stops or not version.live
        client.promote(version.version, model=model)


def from_new_sources(client, table, features, model, random):
    """A fifth of the sources is left out, and each of those sends a few weeks."""
    sources = table["site"].value_counts()
    left_out = random.permutation(sources.index[sources >= WEEK])[: max(len(sources) // 5, 1)]
    client.train(table[~table["site"].isin(left_out)], model=model, features=features)
    for source in np.resize(left_out, WEEKS):
        week = table[table["site"] == source].sample(WEEK, random_state=random)
        review = client.train(week, model=model, add_to="live", dry_run=True)
        yield "new source", review.stops
        if review.stops:
            yield "names it", any(each.stops and "new source" in each.detail for each in review.findings)


def main(folder):
    stopped = defaultdict(lambda: defaultdict(list))
    show("percent of weeks stopped", KINDS)
    with (
        tempfile.TemporaryDirectory() as store,
        Server(store) as server,
        wingspan.Client(server.url) as client,
    ):
        for name in tasks(folder):
            table, features = read(folder, name)
            for season in range(SEASONS):
                random = np.random.default_rng(season)
                for game in (play, from_new_sources) if name in SOURCES else (play,):
                    for kind, stops in game(
                        client, table, features, f"{name}-{game.__name__}-{season}", random
                    ):
                        stopped[kind][name].append(stops)
            show(name, [100 * np.mean(found) if (found := stopped[kind][name]) else "" for kind in KINDS])

    def share(kind, names=None):
        return 100 * np.mean([each for name in names or stopped[kind] for each in stopped[kind][name]] or [1])

    checks = [
        (f"ordinary weeks, of {sum(map(len, stopped['ordinary'].values()))}", share("ordinary"), 0, 2),
        ("from a new source", share("new source"), 0, 20),
        ("of those, with a finding that says so", share("names it"), 100, 100),
        ("a column x10", share("x10"), 100, 100),
        ("two unlike columns swapped", share("swapped"), 100, 100),
        *((f"labels moved, {name}", share("moved", [name]), 95, 100) for name in MOVED_TABLES),
    ]
    print(
        f"\nx10 in five rows: {share('x10 in five'):.0f}%; half the labels wrong: {share('half wrong'):.0f}%"
    )
    return meets(checks)


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
