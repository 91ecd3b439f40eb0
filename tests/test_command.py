"""regression.py as a command: what it prints, and how it fails."""

import ast
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import regression
from reference import ROOT


def python(*arguments, cwd, **environment):
    command, env = [sys.executable, *map(str, arguments)], {**os.environ, **environment}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)


def files_in(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_default_run_prints_what_the_readme_shows(run, tmp_path):
    status, out, err = run()
    assert (status, err) == (0, "")
    out = out.replace(str(regression.DATA), "data.txt").replace(os.sep, "/")
    assert out.isascii() and out in (ROOT / "README.md").read_text("utf-8")
    assert len(files_in(tmp_path)) == 4


def test_the_readme_example_runs(capsys):
    code = re.search(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S
    )
    exec(code[1], {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code[1])


def test_help_is_ascii():
    assert regression.parser().format_help().isascii()


def test_numbers_only_writes_nothing_and_never_loads_matplotlib(tmp_path):
    code = (
        "import regression, sys; regression.main(['--numbers-only', '--zip']);"
        "sys.exit('matplotlib' in sys.modules)"
    )
    result = python("-c", code, cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert result.returncode == 0 and "0.0183677" in result.stdout
    assert not list(tmp_path.iterdir())


def test_import_is_silent(tmp_path):
    result = python(
        "-c", "import regression, auto_mpg", cwd=tmp_path, PYTHONPATH=str(ROOT)
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.skipif(not hasattr(sys, "stdlib_module_names"), reason="checked on 3.10+")
@pytest.mark.parametrize(
    ("script", "own"), [("regression", []), ("auto_mpg", ["regression"])]
)
def test_only_the_allowed_libraries_are_imported(script, own):
    nodes = list(ast.walk(ast.parse((ROOT / f"{script}.py").read_bytes())))
    names = [a.name for n in nodes if isinstance(n, ast.Import) for a in n.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom)]
    outside = {name.split(".")[0] for name in names} - sys.stdlib_module_names
    assert outside == {"numpy", "matplotlib", *own}


def test_the_zip_runs_alone_and_gives_the_same_report(run, tmp_path):
    """It also meets a narrow console, a matplotlibrc and a backend with no display."""
    run("--zip")
    folder = tmp_path / "marker"
    with zipfile.ZipFile("submission.zip") as bundle:
        assert bundle.namelist() == ["regression.py", "data.txt", "report.pdf"]
        bundle.extractall(folder, ["regression.py", "data.txt"])
        handed_in = bundle.read("report.pdf")
    (folder / "matplotlibrc").write_text("text.usetex: True\nsavefig.bbox: tight\n")
    hostile = {"MPLBACKEND": "TkAgg", "DISPLAY": "", "PYTHONIOENCODING": "cp1252"}
    result = python("regression.py", cwd=folder, **hostile)
    assert (result.returncode, result.stderr) == (0, "")
    assert (folder / "report.pdf").read_bytes() == handed_in


def test_a_rerun_gives_the_same_bytes(run, tmp_path):
    run("--zip", "--output", "a/b")
    first = files_in(tmp_path)
    run("--zip", "--output", "a/b")
    assert files_in(tmp_path) == first and len(first) == 5


def test_names_survive_a_narrow_console(save, tmp_path):
    path = save("a,λ\n1,2\n5,4\n3,7\n")
    script = ROOT / "regression.py"
    result = python(
        script, path, "--numbers-only", cwd=tmp_path, PYTHONIOENCODING="cp1252"
    )
    assert result.returncode == 0 and r'target "\u03bb"' in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--alpha 0.5", "largest stable alpha is about 0.47"),
        ("--alpha 0", "alpha must be"),
        ("--alpha nan", "alpha must be"),
        ("--epsilon -1", "epsilon must be"),
        ("--ridge-lambda inf", "ridge lambda must be"),
        ("--lasso-lambda -0.1", "lasso lambda must be"),
        ("--lasso-lambda 1e300", "lasso overflows"),
        ("--max-iterations 0", "max-iterations must be"),
        ("absent.txt", "absent.txt: no such file"),
    ],
)
def test_errors_are_one_line_and_write_nothing(run, tmp_path, arguments, message):
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err and not files_in(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--alpha 1e-6", "k = 1 .* far above the optimum.* larger --alpha"),
        (
            "--max-iterations 50",
            "Ridge did not meet .* 50 iterations.* --max-iterations",
        ),
        ("--lasso-lambda 90 --max-iterations 2000", "Lasso .* smaller --alpha"),
    ],
)
def test_doubtful_results_come_with_advice(run, arguments, message):
    status, out, err = run(*arguments.split(), "--numbers-only")
    assert status == 0 and "Test MSE" in out and re.search(message, err)


def test_an_optimum_that_was_not_reached_is_not_shown(run, save):
    x, wobble = np.random.default_rng(0).random((2, 30))
    path = save(np.column_stack([x, x + 1e-5 * wobble, wobble]))
    status, out, err = run(path, "--lasso-lambda", 1e-9)
    assert status == 0 and "optimum was not reached" in err
    assert re.search(r"optimum +\S+ +not reached", out)


def test_a_constant_feature_is_named(run, save, table):
    values = np.column_stack([table.features[:, 0], np.ones(60), table.target])
    status, _, err = run(
        save(values, header="a,One,y"), "--numbers-only", "--lasso-lambda", 0
    )
    assert status == 0 and 'scaled by 1: "One"' in err


@pytest.mark.parametrize("locked", ["report.pdf", "lasso.png", "submission.zip"])
def test_a_locked_file_leaves_every_file_as_it_was(run, tmp_path, monkeypatch, locked):
    monkeypatch.setattr(regression, "report", lambda s: repr(s.options).encode())
    run("--zip")
    before, replace = files_in(tmp_path), Path.replace

    def replace_unless_locked(source, destination):
        if locked in (source.name, destination.name):
            raise PermissionError(13, "Permission denied")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    status, out, err = run("--zip", "--alpha", 0.02)
    assert status == 1 and "Test MSE" in out and f"{locked} (Permission denied)" in err
    assert files_in(tmp_path) == before


def test_an_unwritable_folder_is_reported_after_the_numbers(run, tmp_path):
    (tmp_path / "figures").write_text("a file in the way")
    status, out, err = run()
    assert status == 1 and "Test MSE" in out and "cannot write" in err
    assert list(files_in(tmp_path)) == [tmp_path / "figures"]
