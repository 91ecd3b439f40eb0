"""What report.pdf says, and that it stays on its pages."""

import re

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from pypdf import PdfReader

import regression
from reference import ROOT


def squeeze(text):
    return "".join(text.split())


def text_of(path="report.pdf"):
    return "\n".join(page.extract_text() for page in PdfReader(path).pages)


@pytest.fixture
def sheets(monkeypatch):
    """Every Pages that a run creates."""
    made, start = [], regression.Pages.__init__

    def record(self, *arguments, **keywords):
        made.append(self)
        start(self, *arguments, **keywords)

    monkeypatch.setattr(regression.Pages, "__init__", record)
    return made


def assert_tidy(sheets):
    """Each PNG is one sheet, and no text leaves its page's margins."""
    assert [len(pages.figures) for pages in sheets[1:]] == [1, 1, 1]
    with regression.style():
        for pages in sheets:
            for figure in pages.figures:
                figure.set_dpi(144)
                renderer = FigureCanvasAgg(figure).get_renderer()
                for text in figure.texts:
                    box = text.get_window_extent(renderer).get_points() / 2
                    assert (box[0] > [pages.margin - 3, 0]).all(), text
                    assert (
                        box[1] < [pages.width - pages.margin + 3, pages.height]
                    ).all(), text


def test_the_report_answers_every_item(run, sheets):
    run()
    pages = [squeeze(page.extract_text()) for page in PdfReader("report.pdf").pages]
    assert len(pages) == 3
    for answer in "0.0183677", "0.0188596", "1of16", "6of16", "0.0127189", "0.0129022":
        assert answer in pages[0]
    for phrase in [
        *("Item 1", "Items 2 and 3", "Item 4", "Items 5 and 6"),
        "against 66.343 for predicting the training mean",
        "Where the descents stop, ridge has the lower",
        "10 weights at exactly zero",
        "At the optima, lasso has the lower",
    ]:
        assert squeeze(phrase) in "".join(pages)
    assert_tidy(sheets)


def test_the_committed_report_is_current(run):
    def figures(path):
        return sorted(re.findall(r"\d+\.\d{4,}|\d+ of \d+|k *= *\d+", text_of(path)))

    run()
    fresh, committed = figures("report.pdf"), figures(ROOT / "report.pdf")
    assert len(fresh) > 60 and [*map(squeeze, committed)] == [*map(squeeze, fresh)]


def test_sentences_follow_the_numbers(run):
    run("--ridge-lambda", 50, "--max-iterations", 300, "--scale-on", "all")
    text = squeeze(text_of())
    for phrase in [
        "Where the descents stop, lasso has the lower",
        "Lasso did not meet the stopping rule in 300 iterations",
        "scaled from all rows",
        "--ridge-lambda 50.0 --max-iterations 300 --scale-on all",
    ]:
        assert squeeze(phrase) in text


def test_the_other_scaling_may_diverge(run):
    status, _, _ = run("--scale-on", "all", "--alpha", 0.48, "--max-iterations", 50)
    assert status == 0 and "diverges" in text_of()


def test_users_text_appears_as_typed(run, save, table, sheets):
    author, names = (
        r"Nguyễn $a_b$ \$ \alpha " + "W" * 90,
        [r"$\frac{$", "long " * 80, "y$"],
    )
    values = np.column_stack([table.features[:, :2], table.target])
    path = save(values, "$x^$ " + "n" * 150 + ".csv", ",".join(names))
    _, _, err = run(path, "--author", author, "--max-iterations", 500)
    assert "font" not in err
    for typed in author, path.name, names[0], names[2]:
        assert squeeze(typed) in squeeze(text_of())
    assert text_of().count("long") >= 80
    assert_tidy(sheets)


def test_missing_characters_get_one_note(run):
    status, _, err = run("--author", "李 李 \N{GRINNING FACE}")
    assert status == 0 and err.count("\n") == 1 and "李" in err


@pytest.mark.parametrize("d", [1, 300])
def test_other_tables_stay_tidy(run, save, sheets, d):
    values = np.random.default_rng(0).random((40, d + 1))
    assert run(save(values), "--max-iterations", 3000)[0] == 0
    text = text_of()
    assert "death" not in text.lower() and f"column {d}" in text
    assert_tidy(sheets)


def test_long_curves_keep_their_ends_and_extremes():
    values = np.random.default_rng(0).random(100_000)
    k, kept = regression.thinned(values, 0)
    assert len(k) < 2000 and (k[0], k[-1]) == (0, 99_999)
    assert (kept.min(), kept.max()) == (values.min(), values.max())
