"""Ridge and lasso regression by batch gradient descent (ECE 8550, assignment 1).

    python regression.py          print the answers, write report.pdf and figures/
    python regression.py --help   list the options

Where to find each section of the assignment:

    1.1  feature normalisation    min_max, prepare
    1.2  feature appending        design
    1.3  ridge                    RIDGE, loss, gradient, descend
    1.4  lasso                    LASSO, and the same three functions
    1.5  what to submit           report

Symbols: X holds n rows of d features and a 1, y holds their n targets and w the
d + 1 weights. alpha is the learning rate and lam the penalty's strength, lambda.
For speed, `condense` replaces X and y by fewer rows that give the very same loss.
"""

from __future__ import annotations

import argparse
import atexit
import csv
import gc
import io
import math
import re
import shlex
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TextIO

import numpy as np

if TYPE_CHECKING:  # matplotlib is slow to import, so it waits until we draw
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike, NDArray

    Array = NDArray[np.float64]
    Slant = Literal["normal", "italic"]

SCRIPT = Path(__file__).resolve()
DATA = SCRIPT.with_name("data.txt")
ALPHA = 0.01
EPSILON = 0.001
RIDGE_LAMBDA = 2.0
LASSO_LAMBDA = 0.3
SMALL = 0.01  # a weight is small when |w| is below this
SCALINGS = {"train": "the training rows", "all": "all rows"}
MAX_ITERATIONS = 100_000
MAX_BYTES = 2_000_000_000
MAX_COLUMNS = 1_000


class InputError(ValueError):
    """A fault in the user's data or settings, with a message that names it."""


# ---- Model -------------------------------------------------------------------------


class Penalty(NamedTuple):
    """The sum that ends Eq. 2 or Eq. 4, with its first and second derivatives."""

    name: str
    value: Callable[[Array], float]
    slope: Callable[[Array], Array]
    curvature: float


RIDGE = Penalty("ridge", value=lambda w: w @ w, slope=lambda w: 2 * w, curvature=2)
LASSO = Penalty(
    "lasso",
    value=lambda w: abs(w).sum(),
    slope=lambda w: np.where(w >= 0, 1.0, -1.0),  # +1 at zero, as the hint says
    curvature=0,
)


def errors(X: Array, y: Array, w: Array) -> Array:
    """f(x_i) - y_i for every row i, with f as in Eq. 1."""
    predictions: Array = w @ X.T
    return predictions - y


def mse(error: Array) -> float:
    """The mean squared loss of section 1.3, which carries a factor of 1/2."""
    return float(error.dot(error)) / (2 * len(error))


def loss(error: Array, w: Array, penalty: Penalty, lam: float) -> float:
    """J(w): Eq. 2 for ridge, Eq. 4 for lasso."""
    return mse(error) + lam / (2 * len(w)) * float(penalty.value(w))


def gradient(X: Array, error: Array, w: Array, penalty: Penalty, lam: float) -> Array:
    """The gradient of J for every j at once: Eq. 3 for ridge, item 4 for lasso."""
    sum_over_rows: Array = error.dot(X)
    return sum_over_rows / len(error) + lam / (2 * len(w)) * penalty.slope(w)


# ---- Descent -----------------------------------------------------------------------


def descend(
    X: Array, y: Array, penalty: Penalty, lam: float, alpha: float, epsilon: float
) -> Iterator[tuple[Array, float, bool]]:
    """Algorithm 1. For k = 0, 1, ... yield w, J and whether the stopping rule holds."""
    w: Array = np.zeros(X.shape[1])
    error = errors(X, y, w)
    J, converged = loss(error, w, penalty, lam), False
    yield w, J, converged
    while not converged:
        w = w - alpha * gradient(X, error, w, penalty, lam)
        error = errors(X, y, w)
        previous, J = J, loss(error, w, penalty, lam)
        percent_change = abs(previous - J) * 100 / previous if previous else 0
        converged = percent_change < epsilon
        yield w, J, converged


def fit(
    split: Split,
    penalty: Penalty,
    lam: float,
    alpha: float = ALPHA,
    epsilon: float = EPSILON,
    max_iterations: int = MAX_ITERATIONS,
) -> Fit:
    """Descend on the training rows, recording J and the test MSE at every k."""
    check_settings(split.train[0], penalty, lam, alpha, epsilon, max_iterations)
    steps = descend(*split.train, penalty, lam, alpha, epsilon)
    steps = islice(steps, min(int(max_iterations) + 1, sys.maxsize))
    losses: list[float] = []
    test_mses: list[float] = []
    with np.errstate(all="ignore"):
        while batch := list(islice(steps, 500)):  # scoring many w at once is faster
            ws, Js, met = zip(*batch)
            losses += Js
            test_mses += map(mse, errors(*split.test, np.array(ws)))
            if not math.isfinite(losses[-1] + test_mses[-1]):
                raise InputError(f"{penalty.name} overflows: lambda is far too large")
    history = np.array(losses), np.array(test_mses)
    return Fit(split, penalty, lam, ws[-1], alpha, epsilon, met[-1], *history)


def check_settings(
    X: Array, penalty: Penalty, lam: float, alpha: float, epsilon: float, cap: int
) -> None:
    """Refuse settings that are out of range, or with which the descent diverges."""
    for name, value in (f"{penalty.name} lambda", lam), ("epsilon", epsilon):
        if not 0 <= value < math.inf:
            raise InputError(f"{name} must be finite and 0 or more, not {value}")
    for name, value in ("alpha", alpha), ("max-iterations", cap):
        if not 0 < value < math.inf:
            raise InputError(f"{name} must be finite and above 0, not {value}")
    # A step multiplies the error along J's steepest direction by 1 - alpha * curvature.
    limit = 2 / (mse_curvature(X) + lam / (2 * X.shape[1]) * penalty.curvature)
    if alpha >= limit:
        unit = 10.0 ** (math.floor(math.log10(limit)) - 2)
        stable = (math.ceil(limit / unit) - 1) * unit  # three digits, rounded down
        raise InputError(
            f"{penalty.name} diverges with alpha = {alpha:g}; the largest stable "
            f"alpha is about {limit:.2g}, so stay within {stable:.3g}"
        )


def mse_curvature(X: Array) -> float:
    """The MSE's largest second derivative in any direction."""
    return float(np.linalg.eigvalsh(X.T @ X / len(X))[-1])


# ---- Exact minimisers: the check on the descent ------------------------------------


def exact_ridge(X: Array, y: Array, strengths: ArrayLike) -> Array:
    """The w that minimises mean((Xw - y)^2) + strength * |w|^2, a row per strength."""
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    kept = s > 1e-14 * s[0]  # the rest is rounding noise from dependent columns
    U, s, Vt = U[:, kept], s[kept], Vt[kept]
    gains = s / (s**2 + len(y) * np.reshape(strengths, (-1, 1)))
    return np.asarray(gains * (y @ U) @ Vt)


def exact_lasso(X: Array, y: Array, strength: float) -> Array | None:
    """The w that minimises MSE + strength * sum|w|, or None if it is not reached.

    This is FISTA: step, shrink towards zero, and add momentum while it helps.
    """
    step = 1 / mse_curvature(X)
    w: Array = np.zeros(X.shape[1])
    ahead, run = w, 0
    for _ in range(20_000):
        moved = ahead - step * gradient(X, errors(X, y, ahead), ahead, LASSO, lam=0)
        previous, w = w, moved - np.clip(moved, -step * strength, step * strength)
        if abs(w - ahead).max() < 1e-9 * step * strength:
            return w  # only the minimiser is left in place by a step and a shrink
        run = 0 if (ahead - w) @ (w - previous) > 0 else run + 1
        ahead = w + run / (run + 3) * (w - previous)
    return None


# ---- Results -----------------------------------------------------------------------


@dataclass(frozen=True, eq=False)
class Model:
    """A weight vector, and how well it does on a split."""

    split: Split
    penalty: Penalty
    lam: float
    w: Array

    @property
    def name(self) -> str:
        return self.penalty.name.title()

    @property
    def loss(self) -> float:
        return loss(errors(*self.split.train, self.w), self.w, self.penalty, self.lam)

    @property
    def test_mse(self) -> float:
        return mse(errors(*self.split.test, self.w))

    @property
    def test_rmse(self) -> float:
        """The usual root mean squared error, in the target's original units."""
        return math.sqrt(2 * self.test_mse) * float(self.split.y_scale.span)

    @property
    def small_weights(self) -> int:
        return int(np.sum(abs(self.w) < SMALL))

    def predict(self, features: ArrayLike) -> Array:
        """The target, in original units, for one raw row of features or for many."""
        rows, d = np.asarray(features, dtype=float), len(self.w) - 1
        if rows.shape[-1:] != (d,):
            raise InputError(f"expected rows of {d} features, not shape {rows.shape}")
        return self.split.y_scale.undo(design(rows, self.split.x_scale) @ self.w)


@dataclass(frozen=True, eq=False)
class Fit(Model):
    """The model at which a descent stopped, with its record from k = 0."""

    alpha: float
    epsilon: float
    converged: bool
    losses: Array
    test_mses: Array

    @property
    def iterations(self) -> int:
        return len(self.losses) - 1

    @cached_property
    def optimum(self) -> Model | None:
        """The exact minimiser of the same J, or None if it was not reached."""
        strength = self.lam / len(self.w)
        if self.penalty is LASSO and self.lam > 0:
            w = exact_lasso(*self.split.train, strength / 2)
        else:
            w = exact_ridge(*self.split.train, strength)[0]
        return None if w is None else Model(self.split, self.penalty, self.lam, w)


# ---- Splitting and scaling ---------------------------------------------------------


class Scale(NamedTuple):
    """The map from raw values to (value - offset) / span."""

    offset: Array
    span: Array

    def apply(self, raw: Array) -> Array:
        return (raw - self.offset) / self.span

    def undo(self, scaled: Array) -> Array:
        return scaled * self.span + self.offset


class Split(NamedTuple):
    """The scaled training and test sets, each an (X, y) in condensed form."""

    train: tuple[Array, Array]
    test: tuple[Array, Array]
    n_train: int
    n_test: int
    x_scale: Scale
    y_scale: Scale
    constant: list[int]  # the features that had no range to divide by


def min_max(values: Array) -> tuple[Scale, list[int]]:
    """Section 1.1, by column. Constant columns are scaled by 1, and listed."""
    pieces = np.array_split(values, 1 + len(values) // 2_000)
    by_column = map(np.asfortranarray, pieces)  # numpy scans these three times faster
    extremes = np.array([(piece.min(axis=0), piece.max(axis=0)) for piece in by_column])
    low, high = extremes.min(axis=(0, 1)), extremes.max(axis=(0, 1))
    span = np.where(high == low, 1, high - low)
    return Scale(low, span), np.flatnonzero(high == low).tolist()


def design(features: Array, scale: Scale) -> Array:
    """Section 1.2: each row of scaled features, followed by a 1."""
    ones = np.ones((*features.shape[:-1], 1))
    return np.concatenate([scale.apply(features), ones], axis=-1)


def prepare(features: ArrayLike, target: ArrayLike, scale_on: str = "train") -> Split:
    """Train on the first 80% of rows and test on the rest, scaling both alike."""
    x, y = np.asarray(features, dtype=float), np.asarray(target, dtype=float)
    if x.ndim != 2 or y.shape != (len(x),):
        raise InputError(f"expected shapes (n, d) and (n,), not {x.shape}, {y.shape}")
    if scale_on not in SCALINGS:
        raise InputError(f"scale_on must be 'train' or 'all', not {scale_on!r}")
    n = len(y) * 4 // 5
    if n < 2:
        raise InputError(f"too few rows to split: found {len(y)}, need at least 3")
    if (y[:n] == y[0]).all():
        raise InputError(f"the target is constant ({y[0]:g}) in the {n} training rows")
    seen = n if scale_on == "train" else len(y)
    with np.errstate(all="ignore"):
        (x_scale, constant), (y_scale, _) = min_max(x[:seen]), min_max(y[:seen])
        train = condense(x[:n], y[:n], x_scale, y_scale)
        test = condense(x[n:], y[n:], x_scale, y_scale)
        if not all(np.isfinite(part**2).all() for part in train + test):
            raise InputError("the data holds nan, inf or values too extreme to scale")
    return Split(train, test, n, len(y) - n, x_scale, y_scale, constant)


def condense(x: Array, y: Array, x_scale: Scale, y_scale: Scale) -> tuple[Array, Array]:
    """Scale the rows, and return at most d + 2 rows that have the same MSE for any w.

    If [X y] = QR, then Q keeps lengths, so R gives the same sum of squared errors as
    [X y]. R therefore stands in for the table, and an iteration costs nothing per row.
    """
    width = x.shape[1] + 2
    size = 8_000 // width if width < 48 else 20_000  # rows per block, tuned for speed
    R = np.empty((0, width))
    for start in range(0, len(y), size):
        rows = slice(start, start + size)
        block = np.column_stack([design(x[rows], x_scale), y_scale.apply(y[rows])])
        R = np.linalg.qr(np.vstack([R, block]), mode="r")
    R *= math.sqrt(len(R) / len(y))  # so that the means agree, not the sums
    return R[:, :-1].copy(), R[:, -1].copy()


# ---- Reading a table (the rules are in docs/data-files.md) -------------------------

NUMBER = r"[-+]?(\d+(\.\d*|,\d+)?|[.,]\d+)([eE][-+]?\d+)?"
CELL_ERROR = r"#((?i:N/A)|NV\b|[A-Z/0]+[!?])"  # a spreadsheet's #N/A, #REF! and so on
MISSING = rf"[-?.]|NA|{CELL_ERROR}|(?i:n/a|null|none|[-+]?(nan|inf|infinity))"
VALUE = re.compile(f"{NUMBER}|{MISSING}")  # what a data cell holds, even a bad one
DIGITS = re.compile(r"\W*\d[\W\d]*")  # such as $300 or 45%
WORD = re.compile(r'[^\s,;"]+')
COMMENT = re.compile(rf'[\s"]*(?!{CELL_ERROR})#')
DECLARATION = re.compile(r'[\s"]*(\d{1,12})[\s,;"]+(columns|rows)[\s,;"]*', re.I)
INDEX_NAMES = {"", "id", "idx", "index", "no.", "row", "rownames", "unnamed: 0"}
PADDING = ' \t\n\f\v\xa0,;"'


class Table(NamedTuple):
    """A file's numbers, with a name for each column."""

    features: Array
    target: Array
    feature_names: list[str]
    target_name: str
    index_name: str | None


def read_table(
    path: str | Path, index: bool | None = None, target: str | int | None = None
) -> Table:
    """Read a file. By default, detect the index and take the last column as target."""
    names, values = read_columns(Path(path))
    labels = [name or f"column {j}" for j, name in enumerate(names, 1)]
    y = len(labels) - 1 if target is None else find_target(str(target), labels)
    if index is None:
        for j, name in enumerate(names[1:], 1):
            if name.lower() in ("index", "unnamed: 0") and counts_rows(values[:, j]):
                raise InputError(f"{path}: column {j + 1} is an index; delete it")
        first = values[:, 0].copy()
        named = names[0].lower() in INDEX_NAMES and is_whole(first)
        index = y != 0 and (named or (len(names) > 2 and counts_rows(first)))
    if index and y == 0:
        raise InputError("column 1 cannot be both the index and the target")
    x = [j for j in range(1 if index else 0, len(labels)) if j != y]
    if not x:
        raise InputError(f"{path}: no feature besides the index and the target")
    index_name = labels[0] if index else None
    features = values[:, x] if x[0] < y < x[-1] else values[:, x[0] : x[-1] + 1]
    return Table(features, values[:, y], [labels[j] for j in x], labels[y], index_name)


def find_target(wanted: str, labels: list[str]) -> int:
    """The position of the column with this name, or else with this number from 1."""
    for keys in labels, [str(j + 1) for j in range(len(labels))]:
        if keys.count(wanted) == 1:
            return keys.index(wanted)
    raise InputError(
        f"{labels.count(wanted)} columns are named {wanted!r}; give the target's "
        f"exact name, or its number from 1 to {len(labels)}"
    )


def is_whole(column: Array) -> bool:
    return bool((column == np.floor(column)).all())


def counts_rows(column: Array) -> bool:
    """Whether these are row numbers, allowing for sorting and a few deleted rows."""
    if column.min() < 0 or column.max() > 1.1 * len(column) or not is_whole(column):
        return False
    return bool(np.bincount(column.astype(int)).max() == 1)


def read_columns(path: Path) -> tuple[list[str], Array]:
    """A file's column names and numbers. Any fault is reported with the file's name."""
    try:
        if not path.is_file():
            raise InputError("not a file" if path.exists() else "no such file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES / 1e9:g} GB")
        with path.open(encoding="utf-8-sig") as file:
            return parse_file(file)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_file(file: TextIO) -> tuple[list[str], Array]:
    """Find the table, read what is said above it, then parse it a block at a time."""
    blocks = iter(lambda: file.readlines(250_000), [])
    above, opening = find_table(file)
    opening += next(blocks, [])
    separator, width = measure(data_rows(opening)[:9])
    start, names, declared_rows = read_preamble(above, width)
    description = above[start:][: description_length(above[start:], separator, width)]
    if data_rows(description) or not names:
        names = header(description, opening[0], separator, width)
    start += len(description)
    numbered = WORD.findall(opening[0]) == [str(j) for j in range(width)]
    if numbered and width > 3 and not names:  # as pandas labels unnamed columns
        raise InputError(f"line {start + 1} may be a header or data; name the columns")
    names = names or [f"column {j + 1}" for j in range(width)]

    parts, number, mark = [], start + 1, ""
    for lines in chain([above[start:] + opening], blocks):
        if text := uniform(lines, separator):
            mark = mark or decimal_mark(text, separator)
            part = parse(text, separator, mark, len(names))
            if part is None:
                raise InputError(fault(lines, number, separator, mark, len(names)))
            parts.append(part)
        number += len(lines)
    values = np.concatenate(parts)
    if len(values) < declared_rows:
        raise InputError(f"declares {declared_rows} rows, but has {len(values)}")
    return names, values


def find_table(file: TextIO) -> tuple[list[str], list[str]]:
    """Read up to the first row of values; return the lines above it, and the rest."""
    lines: list[str] = []
    for line in file:
        words = WORD.findall(line)
        if len(words) > 1 and all(map(VALUE.fullmatch, words)):
            return lines, [line]
        lines.append(line)
    for i, line in enumerate(lines):  # every row holds some text: lead the user to it
        words = WORD.findall(line)
        if len(words) > 1 and value_surplus(words) > 0 and not COMMENT.match(line):
            return lines[:i], lines[i:]
    if not data_rows(lines):
        raise InputError("the file is empty, or holds only comments")
    raise InputError("no table: no line of numbers split by spaces, tabs, ',' or ';'")


def measure(rows: list[str]) -> tuple[str, int]:
    """The separator that splits the first rows best, and their usual cell count."""
    if len(rows[0]) > 100 * MAX_COLUMNS:
        raise InputError(f"a row is too long; the limit is {MAX_COLUMNS:,} columns")
    separator = max("; ,", key=lambda s: value_surplus(cells(rows[0], s)))
    widths = sorted(len(filled(cells(row, separator))) for row in rows)
    width = widths[len(widths) // 2]
    if width > MAX_COLUMNS:
        raise InputError(f"{width:,} columns, more than the limit of {MAX_COLUMNS:,}")
    return separator, width


def read_preamble(above: list[str], width: int) -> tuple[int, list[str], int]:
    """The course's preamble, if any: where it ends, its names and its row count."""
    declared, end = {}, 0
    for i, line in enumerate(above):
        if match := DECLARATION.fullmatch(line):
            declared[match[2].lower()], end = int(match[1]), i + 1
    if declared.get("columns", 0) > width:
        raise InputError(f"declares {declared['columns']} columns, but has {width}")
    listed = [i for i in range(end, len(above)) if data_rows([above[i]])][:width]
    names = [above[i].strip(PADDING) for i in listed]
    if declared.get("columns") == len(names) == width:
        return listed[-1] + 1, names, declared.get("rows", 0)
    return end, [], declared.get("rows", 0)


def description_length(lines: list[str], separator: str, width: int) -> int:
    """How many of the lines above the first sound row are not damaged rows."""
    length = len(lines)
    rows = [(i, line) for i, line in enumerate(lines) if data_rows([line])]
    while rows:
        i, line = rows.pop()
        row = filled(cells(line.split(" #")[0], separator))
        data = sum(bool(VALUE.fullmatch(c) or DIGITS.fullmatch(c)) for c in row)
        before = filled(cells(rows[-1][1], separator)) if rows else []
        mostly_data = 2 * data > len(row) or 2 * data == len(row) == width
        under_header = data > 0 and len(row) == len(before) == width
        if not (mostly_data or under_header):
            break
        length = i
    return length


def header(lines: list[str], row: str, separator: str, width: int) -> list[str]:
    """The names in the last two lines of text above `row`, or else in a comment."""
    worded = [line for line in lines if re.search(r"[^\W\d_]", line)]
    options = []
    for line in [*filter(COMMENT.match, worded[-1:]), *data_rows(worded)[-2:]]:
        names = cells(line.lstrip("# "), separator)
        given, gap = len(filled(names)), separator + " "
        prose = "\t" not in line if separator == " " else gap in line and gap not in row
        if width in (given, len(names)):
            options.append(filled(names) if given == width else names)
        elif given == width - 1 > 1 and line.startswith('"'):
            options.append(["column 1", *names])  # R gives its row numbers no name
        elif given > max(width / 2, 2) and not (prose or COMMENT.match(line)):
            options.append(names)  # a header that does not fit: the rows will say so
    # Group names and units repeat themselves; column names do not.
    return max(reversed(options), key=lambda names: len(set(names)), default=[])


def data_rows(lines: list[str]) -> list[str]:
    """The lines that are neither empty nor comments, without trailing separators."""
    rows = [line.rstrip(PADDING) for line in lines]
    return [row for row in rows if row and not ("#" in row and COMMENT.match(row))]


def cells(line: str, separator: str) -> list[str]:
    """Split a line and remove its quotes. A separator of ' ' stands for tabs too."""
    if separator == " ":
        by_tabs = "\t" in line and not re.search(r"\d +(?!\d{3}\b)[-+.\d]", line)
        separator, line = ("\t", line) if by_tabs else (" ", " ".join(line.split()))
    line = line.rstrip(" \t\n,;").replace("\0", "?")[: csv.field_size_limit()]
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def value_surplus(row: list[str]) -> int:
    """How many more cells look like data than like text."""
    return sum(1 if VALUE.fullmatch(cell) else -1 for cell in filled(row))


def uniform(lines: list[str], separator: str) -> str:
    """The data rows as one text without quotes, its cells split by ';' or spaces."""
    rows = data_rows(lines)
    text = "\n".join(rows)
    if '"' in text:
        gap = " " if separator == " " else ";"
        return "\n".join(gap.join(cells(row, separator)) for row in rows)
    return text.replace(",", ";") if separator == "," else text


def decimal_mark(text: str, separator: str) -> str:
    """'.' or ',', whichever is more common, or '' if the text has neither."""
    mark, other = (".", ",") if text.count(".") >= text.count(",") else (",", ".")
    if mark not in text:
        return ""
    if re.search(rf"[{mark}](?!\d{{3}}\b)|(\b0|\d{{4}})[{mark}]", text):
        return mark  # it cannot be a thousands separator
    if separator != ";":
        return "."
    columns = zip(*(row.split(";") for row in text.split("\n")))
    mixed = any(len({mark in cell for cell in column}) > 1 for column in columns)
    return other if mixed else mark  # 922 above 1.071 is unclear, so let it be refused


def parse(text: str, separator: str, mark: str, width: int) -> Array | None:
    """A uniform text's numbers, or None unless each row has `width` finite ones."""
    if mark == ",":  # then 1.234 may mean 1234, so a point must not parse
        text = text.translate(str.maketrans(",.", ".?"))
    rows, delimiter = text.split("\n"), None if separator == " " else ";"
    try:
        values = np.loadtxt(rows, delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    sound = values.shape == (len(rows), width) and np.isfinite(values).all()
    return values if sound else None


def fault(lines: list[str], first: int, separator: str, mark: str, width: int) -> str:
    """Say where and why `parse` refuses these lines, numbering them from `first`."""
    number, row = next(
        (number, cells(line, separator))
        for number, line in enumerate(lines, first)
        if (text := uniform([line], separator))
        and parse(text, separator, mark, width) is None
    )
    for column, cell in enumerate(row, 1):
        where = f"line {number}, column {column}"
        if not cell:
            return f"{where}: the cell is empty"
        if parse(cell, separator, mark, 1) is None:
            unclear = re.fullmatch(r"[-+]?\d+([.,\s]\d+)+", cell)
            hint = "; use one decimal mark, and none for thousands" if unclear else ""
            return f"{where}: {cell[:40]!r} is not a number{hint}"
    column = min(len(row), width) + 1
    return f"line {number}, column {column}: expected {width} cells, found {len(row)}"


# ---- The assignment, solved --------------------------------------------------------


class Solution(NamedTuple):
    """Everything that the console and the report show."""

    options: argparse.Namespace
    table: Table
    split: Split
    fits: list[Fit]  # ridge, then lasso


def solve(table: Table, options: argparse.Namespace, scale_on: str) -> Solution:
    """Scale the table, and run the descent with each penalty."""
    split = prepare(table.features, table.target, scale_on)
    settings = options.alpha, options.epsilon, options.max_iterations
    ridge = fit(split, RIDGE, options.ridge_lambda, *settings)
    lasso = fit(split, LASSO, options.lasso_lambda, *settings)
    return Solution(options, table, split, [ridge, lasso])


class Scores(NamedTuple):
    """A model's figures, written as they appear everywhere."""

    loss: str
    test_mse: str
    rmse: str
    small: str


def scores(model: Model) -> Scores:
    return Scores(
        f"{model.loss:#.6g}",
        f"{model.test_mse:#.6g}",
        f"{model.test_rmse:#.5g}".rstrip("."),
        f"{model.small_weights} of {len(model.w)}",
    )


def results(fits: list[Fit]) -> list[tuple[str, ...]]:
    """The table of answers: a row for each quantity, a column for each fit."""
    J, test_mse, rmse, small = zip(*map(scores, fits))
    best = [scores(fit.optimum).loss if fit.optimum else "not reached" for fit in fits]
    return [
        ("", *(fit.name for fit in fits)),
        ("Iterations", *(str(fit.iterations) for fit in fits)),
        ("Final J", *J),
        ("J at the exact optimum", *best),
        ("Test MSE", *test_mse),
        ("Test RMSE, original units", *rmse),
        (f"Weights with |w| < {SMALL}", *small),
    ]


def summary(solution: Solution) -> str:
    """What was read, how it was used, and the answers, as plain text."""
    options, table, split, fits = solution
    index = "none" if table.index_name is None else f'"{table.index_name}" (dropped)'
    return "\n".join([
        f"Data:    {shown(options.data)}, {len(table.target)} rows; "
        f"the first {split.n_train} train, the last {split.n_test} test",
        f"Columns: index {index}, {count(len(table.feature_names), 'feature')}, "
        f'target "{table.target_name}"',
        f"Scaling: min-max, from {SCALINGS[options.scale_on]}\n",
        *("{:26}{:>14}{:>14}".format(*row) for row in results(fits)),
    ])  # fmt: skip


def cautions(solution: Solution) -> Iterator[str]:
    """What the user should know before trusting the answers."""
    names = [f'"{solution.table.feature_names[j]}"' for j in solution.split.constant]
    if names:
        rows = SCALINGS[solution.options.scale_on]
        yield f"Constant in {rows}, so scaled by 1: {', '.join(names)}."
    for fit in solution.fits:
        name, k, J0, best = fit.name, fit.iterations, fit.losses[0], fit.optimum
        hopping = (np.diff(fit.losses[k // 2 :]) > 1e-9 * J0).any()
        advice = "J rises and falls as weights hop over zero; try a smaller --alpha."
        if not fit.converged:
            yield (
                f"{name} did not meet the stopping rule in {count(k, 'iteration')}. "
                + (advice if hopping else "Raise --max-iterations or --epsilon.")
            )
        elif best and fit.loss > min(1.25 * best.loss, J0) + 1e-9 * J0:
            where = "above where it began" if fit.loss > J0 else "far above the optimum"
            yield (
                f"{name} met the stopping rule at k = {k} with J = {fit.loss:#.4g}, "
                f"{where}; the minimum is {best.loss:#.4g}. "
                + (advice if hopping else "Try a larger --alpha or smaller --epsilon.")
            )
        if best is None:
            yield f"{name}'s exact optimum was not reached, so it is left out."


def count(n: int, noun: str) -> str:
    return f"{n} {noun}" if n == 1 else f"{n or 'no'} {noun}s"


def shown(path: Path) -> Path:
    """A path without the working directory in front."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


# ---- Typesetting (lengths are in points) -------------------------------------------

FONTS = "STIXGeneral", "DejaVu Serif"  # both ship with matplotlib
DARK, LIGHT = "#14406e", "#e08a3c"  # still distinct in grey print
SYMBOL = re.compile(r"((?<![\w'.-])[Jdjkmnwxyαελ](?![\w'-]))")  # set in italics
BREAK = re.compile(r"(?<![=<+]) (?=[^=<+])")  # a space that is not inside a formula
COLUMN = 480  # the width of the text; margins of 66 make it a Letter page
PITCH = 78  # the width of a table's columns, after the first


def style() -> AbstractContextManager[None]:
    """The look of every figure, whatever the user's matplotlibrc says."""
    import matplotlib.style

    settings = {
        "font.family": FONTS[0],
        "font.size": 9.5,
        "mathtext.fontset": "stix",
        "text.hinting": "no_hinting",  # the same widths in a PNG as in the PDF
        "pdf.fonttype": 42,  # searchable text
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.formatter.useoffset": False,
        "lines.linewidth": 1.3,
        "legend.frameon": False,
    }
    return matplotlib.style.context(["default", settings])


@cache
def alphabet(family: str) -> set[str]:
    """The characters that a font can draw."""
    from matplotlib.font_manager import findfont, get_font

    return {
        chr(code) for code in get_font(findfont(family)).get_charmap() if code < 2**16
    }


def drawable(text: str) -> tuple[str, str]:
    """The text with a box for each character that no font has, and a font for it."""
    text = re.sub(r"\s", " ", unicodedata.normalize("NFC", text))
    if set(text) <= alphabet(FONTS[0]):
        return text, FONTS[0]
    return "".join(c if c in alphabet(FONTS[1]) else "□" for c in text), FONTS[1]


def undrawable(texts: list[str]) -> str:
    """The characters in these texts that become a box."""
    typed = dict.fromkeys(unicodedata.normalize("NFC", "".join(texts)))
    return "".join(c for c in typed if drawable(c)[0] not in (c, " "))


@cache
def ink_width(text: str, family: str, size: float, slant: Slant) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(family=family, style=slant, size=size)
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0])


def text_width(text: str, size: float, slant: Slant = "normal") -> float:
    """The room that text takes, measured between bars so that its spaces count."""
    text, family = drawable(text)
    font = family, size, slant
    return ink_width(f"|{text}|", *font) - ink_width("||", *font)


def wrap(text: str, width: float, size: float) -> list[str]:
    """Break text into lines that fit: at spaces if possible, else inside a word."""
    lines = []
    while text:
        line = text[: int(width / size * 2.7)]  # more than a line usually holds
        while (excess := text_width(line, size) / width) > 1:
            line = line[: int(len(line) / excess)]
        breaks = [space.start() for space in BREAK.finditer(text, 1, len(line) + 2)]
        if line != text and breaks:
            line = text[: breaks[-1]]
        lines.append(line)
        text = text[len(line) :].lstrip(" ")
    return lines


class Pages:
    """A column of text, tables and plots that flows down as many pages as it needs."""

    def __init__(self, height: float, margin: float) -> None:
        self.width, self.height, self.margin = COLUMN + 2 * margin, height, margin
        self.figures: list[Figure] = []
        self.y = 0.0  # the cursor's height above the foot of the page

    def reserve(self, height: float) -> None:
        """Start a new page unless this much fits on the current one."""
        from matplotlib.figure import Figure

        if self.y - height < self.margin:
            self.figures.append(Figure(figsize=(self.width / 72, self.height / 72)))
            self.y = self.height - self.margin

    def down(self, height: float) -> None:
        self.reserve(height)
        self.y -= height

    def at(self, x: float) -> tuple[float, float]:
        """The point x along the cursor's line, as fractions of the page."""
        return (self.margin + x) / self.width, self.y / self.height

    def put(self, x: float, text: str, size: float = 10.5, **look: Any) -> None:
        """Write on the cursor's line exactly what is given, dollar signs included."""
        text, family = drawable(text)
        literal = text.replace("$", r"\$")
        if literal:
            self.figures[-1].text(
                *self.at(x), literal, size=size, family=family, **look
            )

    def put_prose(self, x: float, text: str, size: float = 10.5) -> None:
        """Like `put`, but with the symbols in italics."""
        *runs, last = SYMBOL.split(text)
        for i, run in enumerate(runs):
            slant: Slant = "italic" if i % 2 else "normal"
            self.put(x, run, size, style=slant)
            x += text_width(run, size, slant)
        self.put(x, last, size)

    def paragraph(self, text: str, size: float = 10.5, prose: bool = True) -> None:
        for line in wrap(text, COLUMN - 4, size):
            self.down(1.28 * size)
            (self.put_prose if prose else self.put)(0, line, size)
        self.y -= 5

    def heading(self, text: str, keep: float = 45) -> None:
        """A heading, on the same page as the next `keep` points."""
        self.reserve(22 + keep)
        self.down(22)
        self.put(0, text, 12, weight="bold")
        self.y -= 4

    def equation(self, latex: str, label: str = "", height: float = 39) -> None:
        self.reserve(height)
        self.y -= height / 2 + 3
        self.figures[-1].text(*self.at(COLUMN / 2), f"${latex}$", size=11, ha="center")
        self.put(COLUMN, label, ha="right")
        self.y -= height / 2 - 3

    def rule(self, thickness: float) -> None:
        from matplotlib.lines import Line2D

        self.y -= 5
        x, y = zip(self.at(0), self.at(COLUMN))
        self.figures[-1].add_artist(Line2D(x, y, color="black", linewidth=thickness))

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """Labels on the left and figures on the right, under a head on every page."""
        head, room = rows[0], COLUMN - PITCH * (len(rows[0]) - 1)
        body = [
            (line, row[1:] if i == 0 else [])
            for row in rows[1:]
            for i, line in enumerate(wrap(row[0], room, 10))
        ]
        self.reserve(35 + 13 * (len(body) if len(body) < 20 else 3))  # short: unbroken
        for i, (label, figures) in enumerate(body):
            if i == 0 or self.y - 13 < self.margin:
                self.reserve(40)
                self.rule(0.8)
                self.table_row(head[0], head[1:])
                self.rule(0.4)
            self.table_row(label, figures)
        self.rule(0.8)
        self.y -= 7

    def table_row(self, label: str, figures: Sequence[str]) -> None:
        self.y -= 13
        self.put_prose(0, label, 10)
        for j, figure in enumerate(reversed(figures)):
            self.put(COLUMN - j * PITCH, figure, 10, ha="right")

    def axes(self, left: float, right: float, height: float) -> Axes:
        """Axes that stand on the cursor's line."""
        size = (right - left) / self.width, height / self.height
        return self.figures[-1].add_axes((*self.at(left), *size))


# ---- Figures -----------------------------------------------------------------------

DESCENT_HEIGHT = 215
MAX_BARS = 24  # features in the weights figure


def draw_descent(pages: Pages, fit: Fit) -> None:
    """J and test MSE against k: the whole run, and its last two thirds enlarged."""
    J, test_mse, *_ = scores(fit)
    ending = "stopped" if fit.converged else "stopping rule not met"
    pages.reserve(DESCENT_HEIGHT)
    pages.paragraph(
        f"{fit.name} with λ = {fit.lam:g}, α = {fit.alpha:g}, "
        f"ε = {fit.epsilon:g}: {ending} at k = {fit.iterations}"
    )
    legend_at = pages.at(0)
    pages.y -= DESCENT_HEIGHT - 50
    panels = [
        (48, 250, 0, "Whole run"),
        (298, COLUMN - 10, fit.iterations // 3, "Tail"),
    ]
    for left, right, first, title in panels:
        axes = pages.axes(left, right, DESCENT_HEIGHT - 82)
        curves = [
            *axes.plot(*thinned(fit.losses, first), color=DARK),
            *axes.plot(*thinned(fit.test_mses, first), "--", color=LIGHT),
        ]
        axes.set(xlabel="Iteration, k", xmargin=0.02)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        axes.locator_params("x", integer=True)
        axes.text(0.5, 1.02, title, transform=axes.transAxes, ha="center", color="0.35")
        if title == "Whole run":
            axes.set(ylabel="Loss, scaled units", ylim=(0, None))
    labels = [
        f"J on the training rows, ending at {J}",
        f"Test MSE, ending at {test_mse}",
    ]
    legend(pages.figures[-1], legend_at, curves, labels)
    pages.y -= 31


def thinned(values: Array, first: int) -> tuple[ArrayLike, Array]:
    """A curve from k = first. Of a long one, only each stretch's ends and extremes."""
    k = np.arange(first, len(values))
    if len(k) > 2_000:
        stretches = np.array_split(k, 500)
        extremes = [s[[values[s].argmin(), values[s].argmax()]] for s in stretches]
        k = np.unique(np.concatenate([k[[0, -1]], *extremes]))
    return k, values[k]


def draw_weights(pages: Pages, fits: list[Fit], names: list[str]) -> None:
    """Both weight vectors as bars, over the band in which a weight counts as small."""
    size = np.max([abs(fit.w[:-1]) for fit in fits], axis=0)
    chosen = [*np.sort(np.argsort(-size, kind="stable")[:MAX_BARS]), len(names)]
    rows, height = np.arange(len(chosen)), weights_height(names)
    pages.reserve(height)
    extent = f": the {MAX_BARS} largest of {len(names)} features, and the bias"
    title = "Weights where the descents stop"
    pages.paragraph(title + (extent if len(names) > MAX_BARS else ""))
    legend_at = pages.at(0)
    for j in chosen:
        label, *cut = wrap([*names, "Bias"][j], 150, 9.5)
        pages.y -= 31 if j == chosen[0] else 12
        pages.put(160, label + ("…" if cut else ""), 9.5, ha="right")
    pages.y -= 3
    axes = pages.axes(166, COLUMN - 10, 12 * len(chosen))
    band = axes.axvspan(-SMALL, SMALL, color="0.87", linewidth=0)
    bars = [
        axes.barh(rows + shift, fit.w[chosen], 0.38, color=ink)[0]
        for fit, shift, ink in zip(fits, [-0.19, 0.19], [DARK, LIGHT])
    ]
    axes.set(xlabel="Weight, scaled units", ylim=(len(rows) - 0.5, -0.5), yticks=[])
    axes.locator_params("x", nbins=6)
    labels = [f"{fit.name}, {scores(fit).small} small" for fit in fits]
    legend(
        pages.figures[-1],
        legend_at,
        [*bars, band],
        [*labels, f"Small: within ±{SMALL}"],
    )
    pages.y -= 31


def weights_height(names: list[str]) -> float:
    return 72 + 12 * (min(len(names), MAX_BARS) + 1)


def legend(
    figure: Figure,
    corner: tuple[float, float],
    keys: Sequence[Artist],
    labels: list[str],
) -> None:
    """A legend in one row, hanging from its top left corner, clear of any curve."""
    place: dict[str, Any] = {
        "bbox_to_anchor": corner,
        "borderaxespad": 0,
        "borderpad": 0,
    }
    figure.legend(keys, labels, loc="upper left", ncol=len(labels), **place)


def figures(solution: Solution) -> dict[str, bytes]:
    """The three plots as PNG files, by file name."""
    names, sheets = solution.table.feature_names, {}
    for fit in solution.fits:
        sheets[fit.penalty.name] = Pages(DESCENT_HEIGHT + 20, margin=10)
        draw_descent(sheets[fit.penalty.name], fit)
    sheets["weights"] = Pages(weights_height(names) + 20, margin=10)
    draw_weights(sheets["weights"], solution.fits, names)
    return {f"figures/{name}.png": png(s.figures[0]) for name, s in sheets.items()}


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=160, metadata={"Software": None})
    return buffer.getvalue()


# ---- Report ------------------------------------------------------------------------

TITLE = "Ridge and lasso regression by gradient descent"
SUM_I, SUM_J = r"\ \sum_{i=1}^{n}\,", r"\ \sum_{j=1}^{d+1}\,"
ERROR = r"(f(x_i)-y_i)"
SQUARES = rf"\dfrac{{1}}{{2n}}{SUM_I}{ERROR}^2"
FACTOR = r"\dfrac{\lambda}{2(d+1)}"


def report(solution: Solution) -> bytes:
    """The hand-in, as a PDF."""
    from matplotlib.backends.backend_pdf import PdfPages

    pages, (ridge, lasso) = Pages(792, margin=66), solution.fits
    write_answers(pages, solution)
    write_method(pages, len(solution.table.feature_names))
    write_scalings(pages, solution)
    write_fit(pages, ridge, "Items 2 and 3. Ridge (section 1.3)")
    write_lasso_gradient(pages)
    write_fit(pages, lasso, "Items 5 and 6. Lasso (section 1.4)")
    write_weights(pages, solution)
    write_comparison(pages, solution)
    buffer = io.BytesIO()
    with PdfPages(buffer, metadata={"Title": TITLE, "CreationDate": None}) as pdf:
        for number, figure in enumerate(pages.figures, 1):
            figure.text(0.5, 0.05, str(number), ha="center")
            pdf.savefig(figure)
    return buffer.getvalue()


def write_answers(pages: Pages, solution: Solution) -> None:
    options, table, split, fits = solution
    pages.down(14)
    pages.put(0, TITLE, 18, weight="bold")
    pages.y -= 5
    byline = filled([options.author, "ECE 8550, Assignment 1"])
    pages.paragraph("  ·  ".join(byline), 11.5, prose=False)
    pages.heading("Answers")
    pages.paragraph(
        f"We predict “{table.target_name}” from "
        f"{count(len(table.feature_names), 'feature')} in {options.data.name}. The "
        f"first {split.n_train} rows train and the last {split.n_test} test, with "
        f"α = {options.alpha:g} and ε = {options.epsilon:g}. Ridge has "
        f"λ = {fits[0].lam:g} and lasso has λ = {fits[1].lam:g}."
    )
    items = ["Items", "", "", "", "2, 5", "", "3, 6"]
    pages.table([(*row, item) for row, item in zip(results(fits), items)])
    for caution in cautions(solution):
        pages.paragraph(f"Note: {caution}")
    pages.heading("Item 1. Source code")
    pages.paragraph(
        "The script needs only numpy and matplotlib. With the data beside it as "
        f"data.txt, every number and plot here comes from:  {command(options)}",
        prose=False,
    )


def write_method(pages: Pages, d: int) -> None:
    pages.heading("Method, and how we read the assignment")
    pages.paragraph(
        "From w = 0, each iteration moves all weights at once by −α times the gradient "
        "of J, until J changes by less than ε percent. Ridge and lasso minimise"
    )
    pages.equation(rf"J(w)={SQUARES}+{FACTOR}{SUM_J}w_j^2,", "(2)")
    pages.equation(rf"J(w)={SQUARES}+{FACTOR}{SUM_J}|w_j|.", "(4)")
    pages.paragraph(
        "The test MSE is the first term, with its ½, taken over the test rows. The "
        f"last feature is a constant 1, so d + 1 = {d + 1} (the assignment's "
        "opening count of features includes it). Its weight, the bias, is penalised "
        "and counted like the others, as Eq. 2 and 4 have it. We take items 2 and 5 "
        "to mean sections 1.3 and 1.4."
    )


def write_scalings(pages: Pages, solution: Solution) -> None:
    options, table, _, fits = solution
    pages.paragraph(
        f"Features and target are min-max scaled from {SCALINGS[options.scale_on]}, "
        "without clipping. Section 1.1 points to the training rows, but it can also be "
        "read as all rows, so here are both. Their MSEs are on different "
        "scales; their RMSEs, in the target's original units, can be compared."
    )
    rows = [["Scaling", "Iterations", "Test MSE", "Test RMSE", "Small weights"]]
    for scale_on, source in SCALINGS.items():
        try:
            ours = scale_on == options.scale_on
            for fit in fits if ours else solve(table, options, scale_on).fits:
                label = f"{fit.name}, from {source}"
                k = f"{fit.iterations}" if fit.converged else f"{fit.iterations} (cap)"
                rows.append([label, k, *scores(fit)[1:]])
        except InputError as error:
            rows.append([f"From {source}: {error}"])
    pages.table(rows)


def write_fit(pages: Pages, fit: Fit, heading: str) -> None:
    _, test_mse, _, small = scores(fit)
    pages.heading(heading, keep=DESCENT_HEIGHT + 15)
    draw_descent(pages, fit)
    pages.paragraph(
        f"The squared loss (MSE) on the test data is {test_mse}. "
        f"The number of weights with |w| < {SMALL} is {small}."
    )


def write_lasso_gradient(pages: Pages) -> None:
    pages.heading("Item 4. The gradient of Eq. 4", keep=120)
    pages.paragraph(
        "The first term of Eq. 4 equals that of Eq. 2, so the chain rule again gives "
        "the first term of Eq. 3. In the penalty, only one absolute value depends on "
        "weight j. Its slope is −1 below zero and +1 above, and at zero we take +1, as "
        "the hint allows. Unlike in Eq. 3, no square cancels the 2 in the factor, so"
    )
    pages.equation(
        r"\dfrac{\partial J(w)}{\partial w_j}="
        rf"\dfrac{{1}}{{n}}{SUM_I}{ERROR}\,x_i^j+{FACTOR}\,s_j,"
    )
    pages.equation(
        r"\mathrm{where}\ s_j=\partial|w_j|/\partial w_j=+1\ \mathrm{if}\ w_j\geq 0,"
        r"\ \mathrm{and}\ {-1}\ \mathrm{if}\ w_j<{0}.",
        height=14,
    )


def write_weights(pages: Pages, solution: Solution) -> None:
    names, fits = solution.table.feature_names, solution.fits
    pages.heading("The learned weights", keep=weights_height(names))
    draw_weights(pages, fits, names)
    columns = [["Feature (* marks a small weight)", *names, "Bias"]]
    for fit in fits:
        for title, model in (fit.name, fit), (f"{fit.name} optimum", fit.optimum):
            if model:
                columns.append([title, *map(weight_text, model.w)])
    pages.table(list(zip(*columns)))


def weight_text(weight: float) -> str:
    digits = format(weight, ".4f" if 0 < abs(weight) < 1e4 else ".4g").replace("-", "−")
    return f"*{digits}" if abs(weight) < SMALL else digits


def write_comparison(pages: Pages, solution: Solution) -> None:
    (ridge, lasso), (X, y) = solution.fits, solution.split.train
    mean = np.append(np.zeros(X.shape[1] - 1), X[:, -1] @ y / len(y))  # a bias alone
    baseline = scores(Model(solution.split, RIDGE, 0, mean)).rmse
    sentences = [
        f"Where the descents stop, {verdict(ridge, lasso)}. In original units the test "
        f"RMSE is {scores(ridge).rmse} for ridge and {scores(lasso).rmse} for lasso, "
        f"against {baseline} for predicting the training mean."
    ]
    for fit in solution.fits:
        if best := fit.optimum:
            excess = max(fit.loss - best.loss, 0)
            gap = f"{excess / best.loss:.2%}" if excess < best.loss else f"{excess:.2g}"
            zeros = count(int(np.sum(best.w == 0)), "weight")
            sentences.append(
                f"{fit.name} stops {gap} above its exact optimum, which has "
                f"J = {scores(best).loss} and {zeros} at exactly zero."
            )
    if ridge.optimum and lasso.optimum:
        sentences.append(f"At the optima, {verdict(ridge.optimum, lasso.optimum)}.")
    pages.heading("Comparison")
    pages.paragraph(" ".join(sentences))


def verdict(*models: Model) -> str:
    """Which of two models does better on the test rows."""
    better, worse = sorted(models, key=lambda model: model.test_mse)
    low, high = scores(better).test_mse, scores(worse).test_mse
    if low == high:
        return f"both have a test MSE of {low}"
    return f"{better.penalty.name} has the lower test MSE, {low} against {high}"


# ---- Files -------------------------------------------------------------------------


def deliverables(solution: Solution) -> dict[str, bytes]:
    """Every file to write, by name. All are made in memory before any is written."""
    with style():
        files = {"report.pdf": report(solution), **figures(solution)}
    if solution.options.zip:
        files["submission.zip"] = archive({
            "regression.py": SCRIPT.read_bytes(),
            DATA.name: solution.options.data.read_bytes(),
            "report.pdf": files["report.pdf"],
        })  # fmt: skip
    return files


def archive(files: dict[str, bytes]) -> bytes:
    """A zip file whose bytes do not depend on the clock."""
    from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as bundle:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16  # a regular file that all may read
            bundle.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def write_files(folder: Path, files: dict[str, bytes]) -> str:
    """Write all of the files, or else leave the previous ones. Say what was written."""
    with ExitStack() as tidy, ExitStack() as undo:
        for name, content in files.items():
            path = folder / name
            new, old = (path.with_name(f".{path.name}.{age}") for age in ("new", "old"))
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                tidy.callback(new.unlink, missing_ok=True)
                new.write_bytes(content)
                if path.is_file():
                    path.replace(old)
                    tidy.callback(old.unlink, missing_ok=True)
                    undo.callback(old.replace, path)
                new.replace(path)
                undo.callback(path.unlink)
            except OSError as error:
                raise InputError(
                    f"cannot write {path} ({error.strerror}); close it if it is open, "
                    "or choose another --output"
                ) from None
        undo.pop_all()
    return "\nWrote " + ", ".join(str(folder / name) for name in files)


# ---- Command line ------------------------------------------------------------------


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=f"{TITLE}.")
    add = parser.add_argument
    meaning = "a table of numbers (default: the data.txt beside this script)"
    add("data", nargs="?", type=Path, default=DATA, metavar="DATA", help=meaning)
    add_number(parser, "--alpha", ALPHA, "learning rate")
    add_number(parser, "--epsilon", EPSILON, "stop when J changes by less, in percent")
    add_number(parser, "--ridge-lambda", RIDGE_LAMBDA, "strength of the ridge penalty")
    add_number(parser, "--lasso-lambda", LASSO_LAMBDA, "strength of the lasso penalty")
    add_number(parser, "--max-iterations", MAX_ITERATIONS, "stop here at the latest")
    meaning = "the rows that give the minimum and range (default: train)"
    add("--scale-on", choices=SCALINGS, default="train", help=meaning)
    meaning = "drop column 1 as an index, or keep it; detected if not given"
    add("--index", action=argparse.BooleanOptionalAction, help=meaning)
    add("--target", metavar="COLUMN", help="name, or number from 1 (default: the last)")
    add("--author", metavar="NAME", default="", help="the name to put on the report")
    add("--zip", action="store_true", help="also write submission.zip")
    add_output_options(parser)
    return parser


def add_number(
    parser: argparse.ArgumentParser, flag: str, default: float, meaning: str
) -> None:
    hint = f"{meaning} (default: {default:g})"
    parser.add_argument(
        flag, type=type(default), default=default, metavar="N", help=hint
    )


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, default=Path(), metavar="DIR", help="folder to write to")
    add("--numbers-only", action="store_true", help="print, but write no files")


def command(options: argparse.Namespace) -> str:
    """The command that repeats a run from inside the zip."""
    words, defaults = ["python", "regression.py"], vars(parser().parse_args([]))
    for name, value in vars(options).items():
        if value == defaults[name] or name in ("data", "zip", "output"):
            continue
        if name == "index":
            words.append("--index" if value else "--no-index")
        else:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)


def say(text: str, stream: TextIO) -> None:
    """Print at once, escaping what the stream's encoding lacks."""
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    print(text, file=stream, flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    options = parser().parse_args(argv)
    try:
        table = read_table(options.data, options.index, options.target)
        solution = solve(table, options, options.scale_on)
        say(summary(solution), sys.stdout)
        for caution in cautions(solution):
            say(f"warning: {caution}", sys.stderr)
        if not options.numbers_only:
            say(write_files(options.output, deliverables(solution)), sys.stdout)
            typed = [options.author, options.data.name, table.target_name]
            if lacking := undrawable(typed + table.feature_names):
                say(
                    f"warning: the fonts lack {lacking!r}, so a box is shown",
                    sys.stderr,
                )
    except (InputError, OSError) as error:
        say(f"error: {error}", sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    gc.disable()  # this process is short, and searching matplotlib for garbage,
    atexit.register(gc.freeze)  # while it runs and again at exit, takes a tenth of it
    sys.exit(main())
