"""Ridge regression on auto-mpg, scored by 10-fold cross-validation (MIT 6.036, hw 5).

    python auto_mpg.py          print the answers, write figures/auto_mpg.png
    python auto_mpg.py --help   list the options

Two solvers minimise mean((y - theta.x - theta0)^2) + lam * |theta|^2 on the same
folds: the course's short run of SGD, and the exact solution that shows what it misses.
"""

from __future__ import annotations

import argparse
import math
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement, product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import regression
from regression import InputError, Scale, Table

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from regression import Array

    Rows = NDArray[np.intp]
    Grid = dict[tuple[int, int], "Curve"]  # by feature set and order

DATA = Path(__file__).resolve().with_name("auto_mpg.tsv")
ONE_HOT = {1: ["origin"], 2: ["cylinders", "origin"]}  # by feature set
FINE, COARSE = np.arange(11) / 100, np.arange(11) * 20.0
SGD_LAMBDAS = {1: FINE, 2: FINE, 3: COARSE}  # by order
EXACT_LAMBDAS = np.logspace(-4, 3, 29)
STEPS = 999
STEP_SIZE = 0.01
MAX_STEPS = 1_000_000
DIVERGED = 2  # an RMSE this many times mpg's standard deviation is a blow-up


class Curve(NamedTuple):
    """The cross-validated RMSE in mpg at each lambda; inf where SGD diverged."""

    lambdas: Array
    rmse: Array

    def best(self) -> tuple[float, float]:
        """The lowest RMSE, and its lambda."""
        return float(self.rmse.min()), float(self.lambdas[self.rmse.argmin()])


# ---- Features and folds ------------------------------------------------------------


def standard(values: Array) -> Scale:
    return Scale(values.mean(axis=0), values.std(axis=0))


def encode(cars: Table, feature_set: int, seen: Rows, raw: bool) -> Array:
    """One-hot encode the set's categories, and standardise the rest by `seen` rows."""
    columns = []
    for name, values in zip(cars.feature_names, cars.features.T):
        if name in ONE_HOT[feature_set]:
            columns += [1.0 * (values == level) for level in sorted(set(values))]
        else:
            columns.append(values if raw else standard(values[seen]).apply(values))
    return np.column_stack(columns)


def polynomial(x: Array, order: int) -> Array:
    """Every product of 1 to `order` columns, with repetition."""
    blocks = []
    for k in range(1, order + 1):
        factors = list(combinations_with_replacement(range(x.shape[1]), k))
        blocks.append(x.T[np.array(factors)].prod(axis=1))
    return np.vstack(blocks).T


def merge_duplicates(X: Array) -> Array:
    """Replace c equal columns by one, times sqrt(c), as one-hot products often repeat.

    Both solvers give equal columns equal weights, so the predictions and the penalty
    stay as they were, and the widest set shrinks by more than half.
    """
    counts = Counter(column.tobytes() for column in X.T + 0.0)  # + 0.0 turns -0 to 0
    return np.column_stack([np.frombuffer(key) * c**0.5 for key, c in counts.items()])


def folds(n: int) -> list[tuple[Rows, Rows]]:
    """The training rows and test rows of the course's ten folds."""
    blocks = np.array_split(np.random.RandomState(0).permutation(n), 10)
    return [(np.hstack(blocks[:i] + blocks[i + 1 :]), blocks[i]) for i in range(10)]


def rmse(predictions: Array, y: Array) -> Array:
    """The RMSE of each row of predictions."""
    return np.asarray(np.sqrt(np.mean((predictions - y) ** 2, axis=1)))


# ---- The two solvers ---------------------------------------------------------------


def sgd(
    X: Array, y: Array, picks: Rows, lambdas: Array, step_size: float
) -> tuple[Array, Array]:
    """SGD from zero for all folds and lambdas at once; picks[t] has each fold's row."""
    theta = np.zeros((picks.shape[1], len(lambdas), X.shape[1]))  # fold, lam, feature
    theta0 = np.zeros((picks.shape[1], len(lambdas), 1))
    for t, rows in enumerate(picks):
        step, x = step_size / math.sqrt(t + 1), X[rows]
        error = theta @ x[:, :, None] + theta0 - y[rows, None, None]
        theta *= 1 - step * 2 * lambdas[:, None]
        theta -= step * 2 * error * x[:, None, :]
        theta0 -= step * 2 * error
    return theta, theta0


def sgd_curve(
    cars: Table,
    feature_set: int,
    order: int,
    raw: bool = False,
    steps: int = STEPS,
    step_size: float = STEP_SIZE,
) -> Curve:
    """The course's procedure, which scales by all rows, the test folds included."""
    if steps < 1 or steps > MAX_STEPS or not 0 < step_size < math.inf:
        raise InputError(
            f"steps must be 1 to {MAX_STEPS:,}, and step-size finite and above 0"
        )
    n, scale, lambdas = len(cars.target), standard(cars.target), SGD_LAMBDAS[order]
    x = encode(cars, feature_set, np.arange(n), raw)
    X, y = merge_duplicates(polynomial(x, order)), scale.apply(cars.target)
    trains, tests = zip(*folds(n))
    picks = [
        rows[np.random.RandomState(0).randint(len(rows), size=steps)] for rows in trains
    ]
    with np.errstate(all="ignore"):
        fits = zip(*sgd(X, y, np.column_stack(picks), lambdas, step_size), tests)
        scores = [
            rmse(theta @ X[test].T + theta0, y[test]) for theta, theta0, test in fits
        ]
        mean = np.mean(scores, axis=0)
    return Curve(lambdas, np.where(mean < DIVERGED, mean, np.inf) * scale.span)


def exact_curve(cars: Table, feature_set: int, order: int, raw: bool = False) -> Curve:
    """The exact minimisers, scaling by each fold's training rows."""
    scores = []
    for train, test in folds(len(cars.target)):
        X = merge_duplicates(polynomial(encode(cars, feature_set, train, raw), order))
        scale = standard(cars.target[train])
        y = scale.apply(cars.target)
        X -= X[train].mean(axis=0)  # with X and y centred, the best theta0 is 0
        theta = regression.exact_ridge(X[train], y[train], EXACT_LAMBDAS)
        scores.append(rmse(theta @ X[test].T, y[test]) * scale.span)
    return Curve(EXACT_LAMBDAS, np.mean(scores, axis=0))


# ---- Output ------------------------------------------------------------------------


def sgd_table(grid: Grid) -> str:
    """All 66 cells: orders 1 and 2 beside their lambdas, and order 3 beside its own."""
    columns = []
    for (feature_set, order), curve in grid.items():
        if feature_set == 1 and order != 2:
            columns.append(["", "lambda", *(f"{lam:g}" for lam in curve.lambdas)])
        cells = [f"{e:.4f}" if e < math.inf else "diverged" for e in curve.rmse]
        columns.append([f"order {order}", f"set {feature_set}", *cells])
    return "\n".join("".join(cell.rjust(10) for cell in row) for row in zip(*columns))


def answers(grid: Grid) -> str:
    """The three questions of the homework."""
    choice = score = cubic = "none, every cell diverged"
    feature_set, order = min(grid, key=lambda key: grid[key].best())
    error, lam = grid[feature_set, order].best()
    if error < math.inf:
        choice, score = f"{feature_set}, {order}, {lam:g}", f"{error:.8f}"
    error, lam = grid[1, 3].best()
    if error < math.inf:
        cubic = f"{lam:g}, {error:.8f}"
    return (
        f"Best feature set, order and lambda:  {choice}\n"
        f"Its RMSE:                            {score}\n"
        f"Best lambda and RMSE, set 1 order 3: {cubic}"
    )


def exact_table(grid: Grid) -> str:
    """The best RMSE and its lambda for each feature set and order; * marks the best."""
    lowest = min(curve.rmse.min() for curve in grid.values())
    lines = [" " * 5 + "".join(f"   {f'order {order}':19}" for order in SGD_LAMBDAS)]
    for feature_set in ONE_HOT:
        lines.append(f"set {feature_set}")
        for error, lam in (grid[feature_set, order].best() for order in SGD_LAMBDAS):
            cell = f"{error:.6f} ({float(f'{lam:.3g}'):g})"
            lines[-1] += f"  {'*' if error == lowest else ' '}{cell:19}"
    if any(curve.best()[1] in EXACT_LAMBDAS[[0, -1]] for curve in grid.values()):
        lines.append(
            "Where lambda is at the end of its range, lower RMSEs may lie beyond."
        )
    return "\n".join(line.rstrip() for line in lines)


def plot(by_sgd: Grid, exact: Grid) -> bytes:
    """RMSE against lambda, with a panel for each order, as a PNG file."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.4), constrained_layout=True)
    panels = figure.subplots(1, 3, sharex=True, sharey=True, squeeze=False)[0]
    for order, axes in zip(SGD_LAMBDAS, panels):
        for feature_set, ink in zip(ONE_HOT, [regression.DARK, regression.LIGHT]):
            key, name = (feature_set, order), f"set {feature_set}"
            axes.plot(*exact[key], color=ink, label=f"Exact, {name}")
            axes.plot(*by_sgd[key], "o:", color=ink, markersize=3, label=f"SGD, {name}")
        cells = np.hstack([by_sgd[feature_set, order].rmse for feature_set in ONE_HOT])
        lost = np.isinf(cells).sum()
        note = f" ({lost} of {len(cells)} SGD cells diverged)" if lost else ""
        axes.set_title(f"Order {order}{note}", size="medium")
        axes.set_xscale("symlog", linthresh=EXACT_LAMBDAS[0])  # log, with room for 0
        ticks = [0, 0.001, 0.1, 10, 1000]
        axes.set(xlabel="λ", xlim=(-3e-5, 2000), xticks=ticks)
        axes.set_xticklabels([f"{tick:g}" for tick in ticks])
    panels[0].set_ylabel("Cross-validated RMSE (mpg)")
    panels[0].legend(loc="upper left")
    return regression.png(figure)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    parser = argparse.ArgumentParser(description="Ridge regression on auto-mpg.")
    add = parser.add_argument
    add("--raw", action="store_true", help="leave the features unscaled")
    regression.add_number(parser, "--steps", STEPS, "updates in each run of SGD")
    regression.add_number(parser, "--step-size", STEP_SIZE, "size of SGD's first step")
    regression.add_output_options(parser)
    options = parser.parse_args(argv)
    keys = [(s, order) for order, s in product(SGD_LAMBDAS, ONE_HOT)]
    settings = options.raw, options.steps, options.step_size
    try:
        cars = regression.read_table(DATA, index=False, target="mpg")
        by_sgd = {key: sgd_curve(cars, *key, *settings) for key in keys}
        print(f"1. The course's SGD: RMSE in mpg\n\n{sgd_table(by_sgd)}\n")
        print(answers(by_sgd), flush=True)
        exact = {key: exact_curve(cars, *key, options.raw) for key in keys}
        print("\n2. Solved exactly: lowest RMSE (its lambda), * the best of all\n")
        print(exact_table(exact))
        if not options.numbers_only:
            with regression.style():
                files = {"figures/auto_mpg.png": plot(by_sgd, exact)}
            regression.say(regression.write_files(options.output, files), sys.stdout)
    except (InputError, OSError) as error:
        regression.say(f"error: {error}", sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
