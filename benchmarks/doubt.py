"""The checks of `benchmarks.accuracy` on a model's own doubt: sources, shortlists and novelty."""

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold

import wingspan
from benchmarks.tables import LARGE, folds, for_peers, read, show
from tests.measurements import tasks
from tests.svm.fitting import fit

SOURCES = {
    "ants": "Contributor",
    "grasshoppers": "Sites",
    "pollinators": "Country",
    "drosophila": "Population",
    "heliconius": "locality",
}
NOVELTY_TABLES = "bee_wings", "orthetrum_wings", "bees", "heliconius", "ants", "pollinators"
PEERS = {"LDA": LinearDiscriminantAnalysis, "forest": lambda: RandomForestClassifier(random_state=0)}
COVERAGE = 0.9


def peer_probabilities(peer, values, names, inside, held):
    """(held, all classes), with 0 for a class that no row inside has."""
    given, classes = for_peers(values, names, (), inside, filled=peer == "LDA"), np.unique(names)
    model = PEERS[peer]().fit(given[inside], names[inside])
    probabilities = np.zeros((len(given[held]), len(classes)))
    probabilities[:, classes.searchsorted(model.classes_)] = model.predict_proba(given[held])
    return probabilities


def complete_rows(folder, name):
    """With every column of the file, so that Wingspan has to find the source itself."""
    task = tasks(folder)[name]
    frame = pd.read_csv(folder / task["file"], low_memory=False, **task["read"])
    frame = frame.dropna(subset=[task["label"], SOURCES[name], *task["features"]]).reset_index(drop=True)
    return frame.assign(**{task["label"]: frame[task["label"]].str.strip()}), task


def pooled(frame, task, splits):
    """Percentages over all held-out rows, and the sources that were found."""
    parts, found = [], set()
    for inside, held in splits:
        model = wingspan.train(frame.iloc[inside], label=task["label"], features=task["features"])
        answers, truth = model.predict(frame.iloc[held], check=False), frame[task["label"]].to_numpy()[held]
        found.add(model.version.source.name)
        columns = {
            "right": answers.label == truth,
            "confidence": answers.probabilities.max(axis=1),
            "reported": model.version.evaluation.elsewhere.accuracy,
            "unfamiliar": answers.unfamiliar,
            "covered": [
                own in names if own in answers.classes else np.nan
                for own, names in zip(truth, answers.shortlist, strict=True)
            ],
        }
        parts.append(pd.DataFrame(columns).astype(float))
    return 100 * pd.concat(parts).mean(), found


def on_new_sources(folder, name):
    frame, task = complete_rows(folder, name)
    splits = list(GroupKFold(5).split(frame, groups=frame[SOURCES[name]]))
    new, found = pooled(frame, task, splits)
    known, _ = pooled(frame, task, [map(np.flatnonzero, masks) for masks in folds(len(frame))])
    values, names = frame[task["features"]].to_numpy(float), frame[task["label"]].to_numpy(str)
    truth = np.concatenate([np.unique(names).searchsorted(names[held]) for _, held in splits])
    for peer in PEERS:
        probabilities = np.vstack([peer_probabilities(peer, values, names, *split) for split in splits])
        new[peer] = 100 * np.mean(probabilities.argmax(axis=1) == truth)
        new[f"{peer} confidence"] = 100 * probabilities.max(axis=1).mean()
    return new, known, found


def sources(folder):
    """New sources: accuracy foretold within 6 points, confidence within 7, and within 5 on known sources"""
    keys = (
        "right",
        "reported",
        "confidence",
        "covered",
        "unfamiliar",
        "LDA",
        "LDA confidence",
        "forest",
        "forest confidence",
    )
    show("", ["new: right", *(key.split()[-1] for key in keys[1:]), "known", "confidence"])
    errors = []
    for name in SOURCES:
        new, known, found = on_new_sources(folder, name)
        show(name, [*new[list(keys)], known["right"], known["confidence"], "  " + "/".join(sorted(found))])
        errors.append(
            np.abs([new.reported - new.right, new.confidence - new.right, known.confidence - known.right])
        )
    worst = np.max(errors, axis=0)
    show("worst of the three", worst)
    return (worst <= [6, 7, 5]).all()


def peer_shortlists(peer, values, names):
    """Split conformal, as Wingspan's, on five inner folds. Their coverage, and their mean length."""
    labels, covered, lengths = np.unique(names).searchsorted(names), [], []
    for inside, held in folds(len(names)):
        rows, scores = np.flatnonzero(inside), []
        for fitted, tested in KFold(5, shuffle=True, random_state=0).split(rows):
            probabilities, truth = (
                peer_probabilities(peer, values, names, rows[fitted], rows[tested]),
                labels[rows[tested]],
            )
            own = np.where(
                probabilities.argmax(axis=1) == truth, 1, probabilities[np.arange(len(truth)), truth]
            )
            scores.extend(own[np.isin(truth, labels[rows[fitted]])])
        threshold = np.sort(scores)[int((len(scores) + 1) * (1 - COVERAGE)) - 1]
        probabilities = peer_probabilities(peer, values, names, inside, held)
        listed = (probabilities >= threshold) | (probabilities == probabilities.max(axis=1, keepdims=True))
        covered.extend(listed[np.arange(len(listed)), labels[held]])
        lengths.extend(listed.sum(axis=1))
    return 100 * np.mean(covered), np.mean(lengths)


def own_shortlists(values, names):
    """The shares that are named right and that hold the truth, and the mean length."""
    right, covered, lengths = [], [], []
    for inside, held in folds(len(names)):
        prediction, classes = (
            fit(values[inside], names[inside]).model.predict(values[held]),
            np.unique(names[inside]),
        )
        ranked = classes[np.argsort(-prediction.scores, axis=1, kind="stable")]
        is_listed = np.arange(len(classes)) < prediction.shortlist[:, None]
        right.extend(ranked[:, 0] == names[held])
        covered.extend(((ranked == names[held, None]) & is_listed).any(axis=1))
        lengths.extend(prediction.shortlist)
    return 100 * np.mean(right), 100 * np.mean(covered), np.mean(lengths)


def shortlists(folder):
    """Shortlists at 0.9 hold the truth 87 to 94% of the time, and are at most 1.05 × the better peer's"""
    show("", ["covered", "length", "LDA covered", "length", "forest cov.", "length", "ratio"])
    passed, ratios = True, []
    for name in tasks(folder):
        values, names, _ = read(folder, name)
        if len(names) < LARGE:
            continue
        right, covered, length = own_shortlists(values, names)
        if right < 100 * COVERAGE:
            (lda, lda_length), (forest, forest_length) = (
                peer_shortlists(peer, values, names) for peer in PEERS
            )
            ratios.append(length / min(lda_length, forest_length))
            show(
                name,
                [
                    covered,
                    f"{length:.2f}",
                    lda,
                    f"{lda_length:.2f}",
                    forest,
                    f"{forest_length:.2f}",
                    f"{ratios[-1]:.2f}",
                ],
            )
            passed &= 87 <= covered <= 94
    show("mean ratio", [f"{np.mean(ratios):.2f}"])
    return passed and max(ratios) <= 1.05


def telling_new_classes(values, names):
    """Each fifth of the classes is left out in turn, beside a fifth of the other classes' rows."""
    found = []
    for fifth, (_, held) in enumerate(folds(len(names))):
        is_new = np.isin(names, np.unique(names)[fifth::5])
        inside, tested = ~is_new & ~held, is_new | held
        training = fit(values[inside], names[inside])
        prediction, truth = training.model.predict(values[tested]), is_new[tested]
        doubts = [-peer_probabilities(peer, values, names, inside, tested).max(axis=1) for peer in PEERS]
        caught = pd.Series(prediction.unfamiliar[truth]).groupby(names[is_new]).mean().mean()
        areas = [roc_auc_score(truth, doubt) for doubt in (*doubts, -prediction.typicality)]
        found.append([*areas, caught, training.evaluation.new_class_caught])
    return 100 * np.mean(found, axis=0)


def novelty(folder):
    """Typicality tells left-out classes with a mean area under the curve of 71 or more"""
    show("", [*PEERS, "Wingspan", "caught", "foretold"])
    rows = []
    for name in NOVELTY_TABLES:
        rows.append(telling_new_classes(*read(folder, name)[:2]))
        show(name, rows[-1])
    means = np.mean(rows, axis=0)
    show("mean", means)
    return means[len(PEERS)] >= 71
