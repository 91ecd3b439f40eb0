import numpy as np
import pytest

import regression


@pytest.fixture(scope="session")
def table():
    return regression.read_table(regression.DATA)


@pytest.fixture(scope="session")
def split(table):
    return regression.prepare(table.features, table.target)


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or an array to a data file, and return its path."""

    def save(content, name="table.csv", header=""):
        path = tmp_path / name
        if isinstance(content, np.ndarray):
            np.savetxt(path, content, "%.6f", ",", header=header, comments="")
        else:
            path.write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return path

    return save


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Call a script's main in an empty folder: its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, main=regression.main):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run
