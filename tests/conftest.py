import pytest

from pedref.report.figures import Drawing


@pytest.fixture
def no_charts(monkeypatch):
    """For tests of the files around the charts, which are slow to draw."""
    monkeypatch.setattr("pedref.report.figures.as_png", lambda chart: b"")
    monkeypatch.setattr(
        "pedref.report.documents.as_drawing",
        lambda number, chart: Drawing(number, chart.file(number), chart.caption, b"", 8, 4, False),
    )
