"""The descent and the optima, against independent implementations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, Ridge

import reference
import regression
from regression import LASSO, RIDGE, InputError, fit, prepare

both = pytest.mark.parametrize(
    ("penalty", "lam"), [(RIDGE, 2), (LASSO, 0.3)], ids=["ridge", "lasso"]
)


def random_problem(seed, n, d):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, d)) * rng.uniform(0.1, 100, d) + rng.uniform(-50, 50, d)
    return x, (x / x.std(axis=0)) @ rng.normal(size=d) + rng.normal(size=n)


@pytest.mark.parametrize(
    ("scale_on", "penalty", "lam", "k", "J", "test_mse", "small", "rmse"),
    [
        ("train", RIDGE, 2, 1068, 0.0172073960, 0.0183676860, 1, 52.410),
        ("train", LASSO, 0.3, 616, 0.0205687748, 0.0188596358, 6, 53.107),
        ("all", RIDGE, 2, 1060, 0.0147620227, 0.0127188926, 2, 51.424),
        ("all", LASSO, 0.3, 632, 0.0177073914, 0.0129022086, 6, 51.793),
    ],
)
def test_known_answers(table, scale_on, penalty, lam, k, J, test_mse, small, rmse):
    run = fit(prepare(table.features, table.target, scale_on), penalty, lam)
    assert (run.iterations, run.small_weights, run.converged) == (k, small, True)
    assert (run.loss, run.test_mse) == pytest.approx((J, test_mse), abs=1e-10)
    assert run.test_rmse == pytest.approx(rmse, abs=5e-4)


def test_known_optima(split):
    ridge, lasso = fit(split, RIDGE, 2), fit(split, LASSO, 0.3)
    assert ridge.losses[0] == lasso.losses[0] == pytest.approx(0.1011178181, abs=1e-10)
    found = [
        (m.loss, m.test_mse, m.small_weights) for m in (ridge.optimum, lasso.optimum)
    ]
    known = [(0.0171638340, 0.0179300811, 2), (0.0182417889, 0.0149230407, 10)]
    assert_allclose(found, known, atol=1e-10, rtol=0)
    assert np.sum(lasso.optimum.w == 0) == 10


@both
def test_every_iteration_matches_the_per_weight_loop(table, split, penalty, lam):
    rows = reference.scaled_split(table.features, table.target)
    w, losses, test_mses = reference.descent(
        *rows, penalty.name, lam, reference.per_weight_gradient
    )
    run = fit(split, penalty, lam)
    assert_allclose(run.w, w, atol=1e-13)
    assert_allclose(run.losses, losses, rtol=1e-12)
    assert_allclose(run.test_mses, test_mses, rtol=1e-12)


@both
@pytest.mark.parametrize(("n", "d"), [(5000, 3), (400, 30), (12, 20)])
def test_condensed_rows_descend_like_the_full_table(penalty, lam, n, d):
    x, y = random_problem(0, n, d)
    w, losses, test_mses = reference.descent(
        *reference.scaled_split(x, y), penalty.name, lam
    )
    run = fit(prepare(x, y), penalty, lam)
    assert_allclose(run.w, w, atol=1e-12)
    assert_allclose([run.losses, run.test_mses], [losses, test_mses], rtol=1e-10)


@both
def test_gradient_matches_finite_differences(split, penalty, lam):
    (X, y), w = split.train, np.random.default_rng(1).normal(size=16)

    def J(w):
        return regression.loss(X @ w - y, w, penalty, lam)

    slopes = [(J(w + h) - J(w - h)) / 2e-6 for h in 1e-6 * np.eye(16)]
    assert_allclose(
        regression.gradient(X, X @ w - y, w, penalty, lam), slopes, atol=1e-8
    )


@pytest.mark.parametrize(("n", "d"), [(60, 15), (300, 40), (15, 30)])
@pytest.mark.parametrize("lam", [0.01, 0.3, 50])
def test_optima_match_scikit_learn(n, d, lam):
    x, target = random_problem(2, n, d)
    X, y, *_ = reference.scaled_split(x, target)
    ridge = Ridge(lam * len(y) / (d + 1), fit_intercept=False)
    lasso = Lasso(lam / (2 * (d + 1)), fit_intercept=False, tol=1e-13, max_iter=10**6)
    for penalty, other in (RIDGE, ridge), (LASSO, lasso):
        ours = fit(prepare(x, target), penalty, lam, max_iterations=1).optimum
        assert_allclose(ours.w, other.fit(X, y).coef_, atol=1e-7)


@both
def test_test_rows_do_not_affect_the_weights(table, split, penalty, lam):
    x, y = table.features.copy(), table.target.copy()
    x[48:], y[48:] = x[48:] * -40, y[48:] + 1e4
    assert_array_equal(fit(prepare(x, y), penalty, lam).w, fit(split, penalty, lam).w)


def test_predictions_are_in_original_units(table, split):
    ridge = fit(split, RIDGE, 2)
    predictions = ridge.predict(table.features[48:])
    rmse = np.sqrt(np.mean((predictions - table.target[48:]) ** 2))
    assert rmse == pytest.approx(ridge.test_rmse)
    assert ridge.predict(list(table.features[48])) == pytest.approx(predictions[0])
    with pytest.raises(InputError, match="15 features"):
        ridge.predict([1.0])


@pytest.mark.parametrize("penalty", [RIDGE, LASSO])
def test_no_penalty_with_dependent_columns_is_least_squares(penalty):
    x, target = random_problem(3, 40, 3)
    x = np.column_stack([x, x[:, 0], 1.8 * x[:, 1] + 32])
    X, y, *_ = reference.scaled_split(x, target)
    best = fit(prepare(x, target), penalty, 0).optimum
    assert_allclose(best.w, np.linalg.lstsq(X, y, rcond=1e-10)[0], atol=1e-9)


def test_duplicate_columns_leave_the_lasso_optimum_reachable(table):
    x = np.column_stack([table.features, table.features])
    best = fit(prepare(x, table.target), LASSO, 0.3 * 31 / 16).optimum
    assert best.loss == pytest.approx(0.0182417889, abs=1e-10)


def test_a_perfect_fit_loses_no_digits():
    x = np.arange(10.0)[:, None]
    run = fit(prepare(x, 3 * x[:, 0] + 1), RIDGE, 0, alpha=1)
    assert run.converged and run.loss < 1e-28


def test_zero_loss_meets_the_stopping_rule():
    steps = regression.descend(np.eye(2), np.ones(2), RIDGE, 0, alpha=2, epsilon=0.001)
    assert [step[1:] for step in steps] == [(0.5, False), (0, False), (0, True)]


@both
def test_the_stated_alpha_is_the_largest_stable_one(table, split, penalty, lam):
    with pytest.raises(InputError, match="diverges") as error:
        fit(split, penalty, lam, alpha=0.6)
    stable = float(str(error.value).split()[-1])
    rows = reference.scaled_split(table.features, table.target)[:2]
    for alpha, blows_up in (stable, False), (stable + 0.01, True):
        steps = regression.descend(*rows, penalty, lam, alpha, 0)
        assert ([next(steps)[1] for _ in range(3000)][-1] > 1e3) == blows_up


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1], [2]], [1, 2], "too few rows"),
        ([[1], [2], [3]], [5, 5, 6], "target is constant"),
        ([1, 2, 3], [1, 2, 3], "expected shapes"),
        ([[1], [np.nan], [3]], [1, 2, 3], "nan"),
        ([[1e308], [-1e308], [3]], [1, 2, 3], "too extreme"),
        ([[0], [1e-200], [3]], [1, 2, 3], "too extreme"),
    ],
)
def test_unusable_data_is_refused(x, y, message):
    with pytest.raises(InputError, match=message):
        prepare(x, y)
