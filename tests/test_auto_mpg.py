"""The second assignment, against a literal loop and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import auto_mpg
import reference
import regression

CARS = regression.read_table(auto_mpg.DATA)


def test_the_printed_answers_are_the_accepted_and_documented_ones(run, tmp_path):
    status, out, err = run("--numbers-only", main=auto_mpg.main)
    assert (status, err, out.count("diverged")) == (0, "", 2)
    accepted = "2, 2, 0", "3.88436985", "40, 6.02418287", "*3.607924 (0.0178)"
    for answer in *accepted, "4.198955", "3.703907", "3.656697", "3.953049", "3.623184":
        assert answer in out
    assert out in (reference.ROOT / "docs/auto-mpg.md").read_text("utf-8")
    assert not list(tmp_path.iterdir())


def test_feature_widths():
    encoded = [auto_mpg.encode(CARS, s, np.arange(392), raw=False) for s in (1, 2)]
    widths = [auto_mpg.polynomial(x, k).shape[1] for x in encoded for k in (1, 2, 3)]
    assert widths == [8, 44, 164, 12, 90, 454]


def test_every_sgd_cell_matches_the_literal_loop():
    for key, cells in reference.sgd_grid().items():
        expected = np.where(np.array(cells) < 1e6, cells, np.inf)
        assert_allclose(auto_mpg.sgd_curve(CARS, *key).rmse, expected, rtol=1e-11)


def test_steps_and_step_size_reach_the_loop():
    x, mpg = reference.cars()
    expected = reference.sgd_rmse(
        reference.car_features(x, 2, 1, raw=True), mpg, 0.1, 50, 1e-8
    )
    curve = auto_mpg.sgd_curve(CARS, 2, 1, raw=True, steps=50, step_size=1e-8)
    assert curve.rmse[-1] == pytest.approx(expected)


@pytest.mark.parametrize("key", [(1, 1), (2, 2), (2, 3)])
def test_the_exact_solver_matches_scikit_learn(key):
    (x, mpg), curve, scores = reference.cars(), auto_mpg.exact_curve(CARS, *key), []
    for train, test in reference.car_folds():
        X = reference.car_features(x, *key, seen=train)
        copies = np.tile(mpg[train, None], len(curve.lambdas))  # a target per lambda
        model = Ridge(curve.lambdas * len(train), solver="svd").fit(X[train], copies)
        scores.append(
            np.mean((model.predict(X[test]) - mpg[test, None]) ** 2, 0) ** 0.5
        )
    assert_allclose(curve.rmse, np.mean(scores, axis=0), rtol=1e-8)


def test_the_exact_solver_is_accurate_on_raw_cubic_features():
    """Their sizes span eleven decades, which QR on the augmented system withstands."""
    (x, mpg), curve = reference.cars(), auto_mpg.exact_curve(CARS, 1, 3, raw=True)
    X = np.column_stack([reference.car_features(x, 1, 3, raw=True), np.ones(392)])
    for i, tolerance in (0, 1e-3), (curve.rmse.argmin(), 1e-7):
        scores = []
        for train, test in reference.car_folds():
            penalty = np.sqrt(curve.lambdas[i] * len(train)) * np.eye(165)[:-1]
            Q, R = np.linalg.qr(np.vstack([X[train], penalty]))
            w = np.linalg.solve(R, mpg[train] @ Q[: len(train)])
            scores.append(np.mean((X[test] @ w - mpg[test]) ** 2) ** 0.5)
        assert curve.rmse[i] == pytest.approx(np.mean(scores), rel=tolerance)


def test_divergence_everywhere_is_shown_quietly(run, tmp_path):
    status, out, err = run("--raw", "--output", "out", main=auto_mpg.main)
    assert (status, err, out.count("diverged")) == (0, "", 66 + 3)
    assert "end of its range" in out
    assert (tmp_path / "out/figures/auto_mpg.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("setting", ["--steps=0", "--steps=2000000", "--step-size=nan"])
def test_bad_settings_are_refused(run, setting):
    status, out, err = run(setting, main=auto_mpg.main)
    assert (status, out) == (1, "") and err.startswith("error: steps must be")
