"""Print the ratios in docs/performance.md (Linux; about nine minutes, 6 GB of memory).

python tests/benchmark.py [start] [memory] [files] [cars] [growth]
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import Lasso, Ridge, RidgeCV
from sklearn.preprocessing import MinMaxScaler

import reference
from reference import ROOT

sys.path.insert(0, str(ROOT))
import auto_mpg
import regression

# A child's peak memory counts its parent's, so a small process does the launching.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
with subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE, text=True) as child:
    for line in child.stdout:
        if sys.argv[1] and line.startswith(sys.argv[1]):
            printed = time.perf_counter()
end = printed if sys.argv[1] else time.perf_counter()
print(end - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
sys.exit(child.returncode)
"""


def process(*arguments, until=""):
    """A job that times Python to its exit, or to the line that starts with `until`."""
    command = [sys.executable, "-c", LAUNCHER, until, sys.executable, *arguments]
    return lambda: map(float, subprocess.check_output(command, cwd=ROOT).split())


def call(function, *arguments, traced=True):
    """A job that times a call. Its peak allocation comes from one separate call."""
    peak = np.nan
    if traced:
        tracemalloc.start()
        function(*arguments)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    def job():
        time.sleep(0.3)  # let the previous job's BLAS threads go idle
        start = time.perf_counter()
        function(*arguments)
        return time.perf_counter() - start, peak

    return job


def compare(title, first, second, rounds=5):
    """Run two jobs in turn, and print the first's median time over the second's."""
    runs = np.array([[[*first()], [*second()]] for _ in range(rounds)])
    sides = [(np.median(runs[:, i, 0]), runs[:, i, 1].max()) for i in (0, 1)]
    detail = " / ".join(
        f"{seconds:.3f} s, {peak / 1e6:.0f} MB" for seconds, peak in sides
    )
    print(f"{title:46}{sides[0][0] / sides[1][0]:7.2f}x   {detail}", flush=True)


def problem(n, d):
    rng = np.random.default_rng(n + d)
    x = rng.uniform(0, 100, (n, d))
    return x, x @ rng.normal(size=d) + rng.normal(0, 50, n)


def ours(x, y):
    split = regression.prepare(x, y)
    regression.fit(split, regression.RIDGE, 2)
    regression.fit(split, regression.LASSO, 0.3)


def literal(x, y):
    rows = reference.scaled_split(x, y)
    reference.descent(*rows, "ridge", 2)
    reference.descent(*rows, "lasso", 0.3)


def scikit_learn(x, y):
    """Scale and fit the training rows. Unlike `ours`, this scores no test rows."""
    n = len(y) * 4 // 5
    X = MinMaxScaler().fit_transform(x[:n])
    Ridge().fit(X, y[:n])
    Lasso().fit(X, y[:n])


def csv_text(n, d):
    """An indexed table with three decimals."""
    rows = np.column_stack([np.arange(1, n + 1), *problem(n, d)])
    line = "%d" + ",%.3f" * (d + 1) + "\n"
    return "".join(line % tuple(row) for row in rows)


def numbers_only(path):
    return process("regression.py", path, "--numbers-only")


def start(folder):
    pyplot = process("-c", "import matplotlib.pyplot")
    default = partial(process, "regression.py", "--output", folder)
    compare("import pyplot / until the numbers", pyplot, default(until="Weights"), 11)
    compare("default run / import pyplot", default(), pyplot, 11)


def memory(_):
    for n, d in (1_000_000, 15), (20_000, 200):
        data = problem(n, d)
        job, loop = call(ours, *data), call(literal, *data, traced=False)
        compare(f"{n:,} x {d}: literal loop / ours", loop, job, 3)
        compare(f"{n:,} x {d}: scikit-learn / ours", call(scikit_learn, *data), job, 9)


def files(folder):
    text, clean, path = csv_text(1_000_000, 15), folder / "clean", folder / "table"
    clean.write_text(text.replace(",", " "))
    loadtxt = process("-c", f"import numpy; numpy.loadtxt({str(clean)!r})")
    forms = {"spaces": " .", "tabs": "\t.", "commas": ",.", "semicolons": ";,"}
    for name, (separator, decimal_mark) in forms.items():
        path.write_text(text.translate(str.maketrans(",.", separator + decimal_mark)))
        compare(f"1,000,000 rows, {name} / loadtxt", numbers_only(path), loadtxt)
    path.write_text('"' + text.replace(",", '","').replace("\n", '"\n"')[:-1])
    compare("1,000,000 rows, all quoted / loadtxt", numbers_only(path), loadtxt, 3)


def cars(_):
    code = "import sys; sys.path[0] = 'tests'; import reference; reference.sgd_grid()"
    script = process("auto_mpg.py", "--numbers-only")
    compare("literal SGD / auto_mpg.py", process("-c", code), script)
    (x, mpg), table = reference.cars(), regression.read_table(auto_mpg.DATA)
    keys = [(feature_set, order) for feature_set in (1, 2) for order in (1, 2, 3)]

    def ridge_cv():
        search = RidgeCV(auto_mpg.EXACT_LAMBDAS * 353, cv=reference.car_folds())
        return [search.fit(reference.car_features(x, *key), mpg) for key in keys]

    exact = call(lambda: [auto_mpg.exact_curve(table, *key) for key in keys])
    compare("RidgeCV / exact part", call(ridge_cv), exact, 3)


def growth(folder):
    jobs = [call(ours, *problem(n, 15)) for n in (10_000_000, 1_000_000)]
    compare("in memory: 10,000,000 / 1,000,000 rows", *jobs, 3)
    text = csv_text(1_000_000, 15)
    (folder / "small").write_text(text)
    (folder / "large").write_text(text * 10)
    jobs = [numbers_only(folder / name) for name in ("large", "small")]
    compare("from a file: 10,000,000 / 1,000,000 rows", *jobs, 3)
    (folder / "wide").write_text(csv_text(1000, 300))
    wide = partial(
        process, "regression.py", folder / "wide", "--epsilon", "0", "--output"
    )
    jobs = [wide(folder / k, "--max-iterations", k) for k in ("100000", "10000")]
    compare("300 features: 100,000 / 10,000 iterations", *jobs, 1)
    sizes = [(folder / k / "report.pdf").stat().st_size for k in ("100000", "10000")]
    print("their reports, in bytes:", *sizes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in start, memory, files, cars, growth:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
