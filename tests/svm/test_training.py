import numpy as np
import pytest

from tests.problems import allometric, three_clusters
from tests.svm.fitting import fit, version_of
from wingspan.errors import InvalidInput
from wingspan.schemas.version import StoredVersion


def test_results_repeat_exactly_in_either_memory_order():
    values, labels = allometric(4, 120)
    assert version_of(values, labels) == version_of(np.asfortranarray(values), labels)


@pytest.mark.parametrize("factors", [(1e6, 1), (1 / 25.4, 1e-3), (1e-40, 1e40)])
def test_other_units_change_no_answer(factors):
    values, labels = allometric(4, 400, seed=3)
    values[0, 1] = values[200, 1] = 0  # below the floor of the logs
    plain = fit(values[:150], labels[:150]).model.predict(values[150:])
    converted = fit(values[:150] * factors, labels[:150]).model.predict(values[150:] * factors)
    np.testing.assert_array_equal(converted.label, plain.label)
    np.testing.assert_array_equal(converted.unfamiliar, plain.unfamiliar)
    np.testing.assert_allclose(converted.probabilities, plain.probabilities, atol=1e-4)


def test_a_value_too_large_is_refused_by_row_and_column():
    values, labels, _ = three_clusters(10)
    values[6, 1] = -1e200
    with pytest.raises(InvalidInput, match="Row 7, column 'x1'") as refusal:
        fit(values, labels)
    assert [(cell.row, cell.column) for cell in refusal.value.cells] == [(7, "x1")]


@pytest.mark.parametrize("cell", [1.0, 1e99, 1e-320])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"standardize": False, "basis": "quadratic"},
        {"regularization": 1e12},
        {"regularization": 1e-12},
        {"delta": 1e-6},
        {"delta": 1e6},
        {"solver": "gradient_descent", "step_size": 1e300},
        {"solver": "gradient_descent", "standardize": False, "iterations": 5},
    ],
)
def test_extremes_give_a_finite_model_or_a_refusal(cell, options):
    values, labels, _ = three_clusters(4)
    values[0, 0] = cell
    try:
        version = version_of(
            values, labels, **{"folds": 2, "basis": "linear", "regularization": 0.001} | options
        )
    except InvalidInput:
        assert options, "the defaults cope with all of these"
    else:
        assert StoredVersion.model_validate_json(version.model_dump_json()) == version  # so all is finite


@pytest.mark.parametrize("limit", ["max_coefficients", "max_exact_coefficients"])
def test_a_limit_on_coefficients_refuses_a_set_basis_and_narrows_the_choice(limit):
    values, labels = allometric(3, 60)
    tried = {trial.basis for trial in fit(values, labels, **{limit: 17}).selection}
    assert tried - {"landmarks"} == {"linear", "log"}
    with pytest.raises(InvalidInput, match=f"limit of 17 .WINGSPAN_{limit.upper()}"):
        fit(values, labels, basis="quadratic", **{limit: 17})


def test_a_table_too_wide_for_a_tight_fit_gets_a_loose_one():
    values, labels = allometric(3, 60)
    training = fit(values, labels, max_exact_coefficients=8)
    assert (training.options.basis, training.converged) == ("landmarks", True)
    assert fit(values, labels, basis="log", tolerance=0.01, max_exact_coefficients=8).converged


def test_a_descent_that_cannot_finish_is_refused_before_any_choosing():
    stages, endless = [], {"solver": "gradient_descent", "iterations": 10**9}
    with pytest.raises(InvalidInput, match=r"would take about .*WINGSPAN_MAX_TRAINING_SECONDS"):
        fit(*allometric(3, 50_000), progress=lambda *call: stages.append(call), **endless)
    assert stages == []


def test_a_quadratic_too_large_to_hold_is_refused():
    with pytest.raises(InvalidInput, match="too many to hold"):
        fit(*allometric(3, 60), basis="quadratic", max_basis_cells=100)


def test_a_constant_feature_is_noted_and_has_no_say():
    values, labels, _ = three_clusters(20)
    training = fit(np.column_stack([values, np.full(60, 0.1)]), labels, folds=0)
    assert not training.model.theta[2].any()
    assert any("never vary" in note and "'x2'" in note for note in training.notes)


def test_the_sample_is_small_and_has_every_class():
    values, labels = allometric(40, 20_000)
    sample = fit(values, labels, folds=0, solver="gradient_descent", iterations=1).sample
    assert 1000 < len(set(sample)) == len(sample) <= 1500
    np.testing.assert_allclose(
        np.bincount(labels[sample]) / len(sample), np.bincount(labels) / 20_000, atol=0.01
    )


def test_progress_only_rises():
    calls = []
    fit(*three_clusters()[:2], progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert (calls[0], calls[-1]) == (("choosing", 0), ("fitting", 1))
