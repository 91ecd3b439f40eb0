"""Files as people save them give the clean result, or an error that names the cause."""

import random
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import regression
from regression import InputError, read_table

ROWS = "7,2.5,30\n4,1.5,10\n9,0.5,20\n"
SPACED = ROWS.replace(",", " ")
NUMBERS = [[7, 2.5, 30], [4, 1.5, 10], [9, 0.5, 20]]
NAMES, UNNAMED = ["a", "b", "y"], ["column 1", "column 2", "column 3"]


def contents(table):
    numbers = np.column_stack([table.features, table.target]).tolist()
    return [*table.feature_names, table.target_name], numbers


def random_file(rng, names, values):
    """The table in a random layout, and whether that layout names the columns."""
    separator = rng.choice([" ", "   ", "\t", ",", ", ", ";"])
    quote = rng.choice(["", '"'])
    comma = rng.random() < 0.4 and ("," not in separator or quote)
    ending = rng.choice(["", separator])
    rows = [[f"{v:.2f}".replace(".", "," if comma else ".") for v in r] for r in values]
    if rng.random() < 0.5:
        names, first = ["Index", *names], rng.choice([0, 1])
        rows = [[str(i), *row] for i, row in enumerate(rows, first)]

    def join(cells):
        return separator.join(quote + cell + quote for cell in cells) + ending

    lines = [join(row) for row in rows]
    for extra in rng.sample(["", "  ", "# a remark, 1 2 3", join([""] * 3)], 2):
        lines.insert(rng.randrange(len(lines) + 1), extra)
    preamble = [f"{len(names)} columns", f"{len(rows)} rows", *names]
    naming = rng.choice([[], [join(names)], preamble])
    title = rng.choice(
        [[], ["Measurements"], ["# 1 2 3", "Taken in 1960", "Notes"] * 50]
    )
    text = rng.choice(["\n", "\r\n", "\r"]).join(title + naming + lines)
    return rng.choice(["", "\ufeff"]) + text + rng.choice(["", "\n"]), title, naming


@pytest.mark.parametrize("seed", range(300))
def test_random_tables_in_random_layouts(save, seed):
    rng = random.Random(seed)
    n, width = rng.randint(3, 12), rng.randint(2, 6)
    values = [
        [rng.randint(-(10**6), 10**6) / 100 for _ in range(width)] for _ in range(n)
    ]
    names = [f"x{j}" for j in range(width)]
    text, title, naming = random_file(rng, names, values)
    found_names, found = contents(read_table(save(text)))
    assert found == values
    if naming and not title:
        assert found_names == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ROWS, UNNAMED),
        ("a, b, y\n" + ROWS, NAMES),
        ("# a b y\n" + SPACED, NAMES),
        ("1960 1973 Technometrics\nExported,2024,,\n" + ROWS, UNNAMED),
        ("Height, weight, age, and more\n" + ROWS, UNNAMED),
        ("x" * 200_000 + "\n" + ROWS, UNNAMED),
        ("inputs,,output\na,b,y\n" + ROWS, NAMES),
        ("a,b,y\n,kg,kg\n" + ROWS, NAMES),
        ("a,b,y\n# one note\n# another\n#1,2,3\n" + ROWS, NAMES),
        ("a b y\n--- -- ----\n" + SPACED, NAMES),
        ("3 columns\n3 rows\nNames:\na\nb\ny\n" + ROWS, UNNAMED),
        ("a,1960,y\n" + ROWS, ["a", "1960", "y"]),
        ('"a, ""b""",c,y\n' + ROWS, ['a, "b"', "c", "y"]),
        ("a a\tb\ty\n" + ROWS.replace(",", "\t"), ["a a", "b", "y"]),
        ("a\t\tb\ty\n7\t\t2.5\t30\n4 1.5\t10\n9\xa00.5 20\n", NAMES),
        ("3 columns,,\n3 rows,,\na,,\nb,,\n1960,,\n" + ROWS, ["a", "b", "1960"]),
        (",a,b,y\n5,7,2.5,30\n90,4,1.5,10\n2,9,0.5,20\n", NAMES),
        ('"a" "b" "y"\n"1" 7 2.5 30\n"2" 4 1.5 10\n"3" 9 0.5 20\n', NAMES),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_descriptions_and_names(save, text, names):
    assert contents(read_table(save(text))) == (names, NUMBERS)


@pytest.mark.parametrize(
    ("name", "column", "dropped"),
    [
        ("x", [1, 2, 3, 4], True),
        ("x", [2, 0, 3, 1], True),
        ("x", [*range(1, 20), 21], True),
        ("ID", [801, 17, 350, 9], True),
        ("x", [1949, 1950, 1951, 1952], False),
        ("x", [1, 2, 2, 3], False),
        ("index", [1.33, 1.5, 1.41, 2.4], False),
    ],
)
def test_index_detection_and_its_overrides(save, name, column, dropped):
    path = save(f"{name},a,y\n" + "".join(f"{v},5,6\n" for v in column))
    assert read_table(path).feature_names == (["a"] if dropped else [name, "a"])
    assert read_table(path, index=True).feature_names == ["a"]
    assert read_table(path, index=False).feature_names == [name, "a"]


@pytest.mark.parametrize("mark", ".,")
def test_three_decimals_throughout_are_decimals(save, mark):
    path = save("7;1.250\n4;2.500\n".replace(".", mark))
    assert read_table(path).target.tolist() == [1.25, 2.5]


def test_a_lone_feature_is_kept_though_it_counts(save):
    assert read_table(save("1 5\n2 7\n3 8\n")).features.tolist() == [[1], [2], [3]]


def test_target_by_name_or_number(save):
    path = save("a,b,y\n" + ROWS)
    for target in "b", 2:
        table = read_table(path, target=target)
        assert (table.feature_names, table.target_name) == (["a", "y"], "b")
        assert_array_equal(table.target, [2.5, 1.5, 0.5])
    for target in "c", 0, 4:
        with pytest.raises(InputError, match="number from 1 to 3"):
            read_table(path, target=target)
    with pytest.raises(InputError, match="both the index and the target"):
        read_table(path, index=True, target=1)


@pytest.mark.parametrize(
    "cell", ["?", "n/a", "nan", "inf", "1e999", "abc", "#N/A", "#n/a", "#NV", ""]
)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("header", [[], [["a", "b", "y"]]])
def test_a_bad_cell_anywhere_is_named(save, cell, separator, header):
    for i, j in np.ndindex(3, 3):
        rows = [line.split(",") for line in ROWS.split()]
        rows[i][j] = cell
        path = save("\n".join(separator.join(row) for row in header + rows))
        where = f"{path}: line {len(header) + i + 1}, column {j + 1}: "
        with pytest.raises(InputError, match=re.escape(where + (cell and repr(cell)))):
            read_table(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b,y\n", "no table"),
        (ROWS.encode("utf-16"), "not UTF-8"),
        ("7 2.5\n" + SPACED, "line 1, column 3: expected 3 cells, found 2"),
        ("7\n" + SPACED, "line 1, column 2: expected 3 cells, found 1"),
        ("7,?,?\n" + ROWS, "line 1, column 2: '?'"),
        ("#NV,#NV,3\n" + ROWS, "line 1, column 1: '#NV'"),
        ("$7,45%,1\n" + ROWS, "line 1, column 1: '$7'"),
        ("a,b,y\nlost,lost,5\n" + ROWS, "line 2, column 1: 'lost'"),
        ("1 2 3 # Akron, Ohio\n" + SPACED, "line 1, column 4: '#'"),
        ("a, b, y\n1, 2, \n3, 4, \n", "line 2, column 3: expected 3 cells"),
        ("day,a,y\n2020-01-01,1,2\n2020-01-02,3,4\n", "line 2, column 1: '2020-01-01'"),
        ("36;922\n43;1.071\n", "line 2, column 2: '1.071'"),
        ("36;922\n43;1,071\n", "line 2, column 2: '1,071'"),
        ("x 1\n2 3\n4 5\n", "line 1, column 1: 'x'"),
        (ROWS + "1,2,3,4\n", "line 4, column 4: expected 3 cells, found 4"),
        ("a,b,c,y\n" + ROWS, "line 2, column 4: expected 4 cells, found 3"),
        ("a,b,y\n1,3,243,5\n2,4,100,6\n", "line 2, column 4: expected 3 cells"),
        (ROWS.replace("\n", ",setosa\n"), "line 1, column 4: 'setosa'"),
        (SPACED + "1 2,239 3\n", "line 4, column 2: '2,239'"),
        ("1\t3,243\n2\t4,100\n", "line 1, column 2: '3,243'"),
        ("1\t3 243\t5\n2\t4 100\t6\n", "line 1, column 2: '3 243'"),
        ("1,5;2,5\n3,5;1.234\n", "line 2, column 2: '1.234'"),
        ("3 columns\n4 rows\na\nb\ny\n" + ROWS, "declares 4 rows, but has 3"),
        ("4 columns\n3 rows\n" + ROWS, "declares 4 columns, but has 3"),
        ("0,1,2,3\n5,6,7,8\n", "line 1 may be a header or data"),
        ("y,a,Index\n5,6,1\n7,8,2\n", "column 3 is an index"),
        (",Index,a,y\n0,1,5,6\n1,2,7,8\n", "column 2 is an index"),
        ("Index,y\n1,5\n2,6\n", "no feature"),
        ("1 " * 1001, "limit of 1,000"),
        ("1 " * 200_000, "limit is 1,000 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_faults_are_named(save, content, message):
    path = save(content)
    with pytest.raises(InputError, match=re.escape(message)) as error:
        read_table(path)
    assert str(error.value).startswith(f"{path}: ")


def test_missing_files_folders_and_huge_files(save, tmp_path, monkeypatch):
    monkeypatch.setattr(regression, "MAX_BYTES", 10)
    cases = {tmp_path / "no": "no such", tmp_path: "not a file", save(ROWS): "limit"}
    for path, message in cases.items():
        with pytest.raises(InputError, match=message):
            read_table(path)


def test_line_numbers_and_decimal_marks_carry_across_blocks(save):
    text = "1000000;2000000\n" * 20_000 + "1,5;2\n" + "1000000;2000000\n" * 20_000
    assert read_table(save(text)).features[20_000] == 1.5
    with pytest.raises(InputError, match=r"line 40002, column 2: '1\.234'"):
        read_table(save(text + "5;1.234\n"))
