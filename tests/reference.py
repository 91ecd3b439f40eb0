"""Both assignments written out literally, sharing no code with the scripts.

The tests compare against these, and the benchmark times them.
"""

from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent


def scaled_split(features, target, scale_on="train"):
    """Sections 1.1 and 1.2: X and y for training, then for testing."""
    table = np.column_stack([features, target])
    n = int(0.8 * len(table))
    seen = table[:n] if scale_on == "train" else table
    table = (table - seen.min(axis=0)) / (seen.max(axis=0) - seen.min(axis=0))
    X, y = np.column_stack([table[:, :-1], np.ones(len(table))]), table[:, -1].copy()
    return X[:n], y[:n], X[n:], y[n:]


def per_weight_gradient(X, y, w, name, lam):
    """Eq. 3 and its lasso counterpart, one weight and one row at a time."""
    errors = [sum(wj * xj for wj, xj in zip(w, x)) - yi for x, yi in zip(X, y)]
    partials = []
    for j, wj in enumerate(w):
        partial = sum(error * x[j] for error, x in zip(errors, X)) / len(y)
        if name == "ridge":
            partials.append(partial + lam / len(w) * wj)
        else:
            partials.append(partial + lam / (2 * len(w)) * (-1 if wj < 0 else 1))
    return np.array(partials)


def numpy_gradient(X, y, w, name, lam):
    """The same, as a student would vectorise it."""
    slope = w if name == "ridge" else np.where(w < 0, -0.5, 0.5)
    return X.T @ (X @ w - y) / len(y) + lam / len(w) * slope


def descent(X, y, X_test, y_test, name, lam, gradient=numpy_gradient):
    """Algorithm 1 over every row: the final w, and each J and test MSE."""
    w, losses, test_mses = np.zeros(X.shape[1]), [], []
    while True:
        size = np.sum(w**2) if name == "ridge" else np.sum(np.abs(w))
        losses.append(np.mean((X @ w - y) ** 2) / 2 + lam / (2 * len(w)) * size)
        test_mses.append(np.mean((y_test - X_test @ w) ** 2) / 2)
        if len(losses) > 1 and abs(losses[-2] - losses[-1]) * 100 / losses[-2] < 0.001:
            return w, losses, test_mses
        w = w - 0.01 * gradient(X, y, w, name, lam)


def cars():
    table = np.loadtxt(ROOT / "auto_mpg.tsv", skiprows=1)
    return table[:, :-1], table[:, -1]


def car_features(x, feature_set, order, seen=slice(None), raw=False):
    """All 8 to 454 columns, duplicates included."""
    z = x if raw else (x - x[seen].mean(axis=0)) / x[seen].std(axis=0)
    cylinders = z[:, :1] if feature_set == 1 else x[:, :1] == [3, 4, 5, 6, 8]
    base = np.hstack([cylinders, z[:, 1:5], x[:, 5:] == [1, 2, 3]])
    return np.column_stack(
        [
            base[:, factors].prod(axis=1)
            for k in range(1, order + 1)
            for factors in combinations_with_replacement(range(base.shape[1]), k)
        ]
    )


def car_folds():
    order = np.random.RandomState(0).permutation(392)
    edges = np.cumsum([0, 40, 40] + [39] * 8)
    return [(np.r_[order[:a], order[b:]], order[a:b]) for a, b in zip(edges, edges[1:])]


def sgd_rmse(X, mpg, lam, steps=999, step_size=0.01):
    """One cell of the course's grid, one fit at a time."""
    y, scores = (mpg - mpg.mean()) / mpg.std(), []
    for train, test in car_folds():
        theta, theta0 = np.zeros(X.shape[1]), 0.0
        picks = train[np.random.RandomState(0).randint(len(train), size=steps)]
        for t, i in enumerate(picks):
            step, error = step_size / (t + 1) ** 0.5, X[i] @ theta + theta0 - y[i]
            theta = theta - step * (2 * error * X[i] + 2 * lam * theta)
            theta0 = theta0 - step * 2 * error
        scores.append(np.sqrt(np.mean((X[test] @ theta + theta0 - y[test]) ** 2)))
    return np.mean(scores) * mpg.std()


def sgd_grid():
    """All 66 cells."""
    x, mpg = cars()
    grid = {}
    for feature_set in 1, 2:
        for order in 1, 2, 3:
            X = car_features(x, feature_set, order)
            lambdas = [i * (20 if order == 3 else 0.01) for i in range(11)]
            grid[feature_set, order] = [sgd_rmse(X, mpg, lam) for lam in lambdas]
    return grid
