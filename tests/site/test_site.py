"""The built site in a real browser. Run with `make test-site`."""

import functools
import json
import os
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
HTML = ROOT / "_build" / "html"
SOURCES = {
    os.path.relpath(path.with_suffix(""), ROOT / "book"): path.read_text(encoding="utf-8")
    for pages in ("book/*.md", "book/api/*.md", "docs/*.md")
    for path in sorted(ROOT.glob(pages))
}
WITH_SLIDERS = [name for name, text in SOURCES.items() if "import slider" in text]
PHONE = {"width": 375, "height": 700}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=HTML)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, site):
    """A phone-sized page. A script error, a missing file or a request to another host fails the test."""
    page, faults = browser.new_page(viewport=PHONE), []

    def block(route):
        faults.append(f"asked the network for {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(site), block)
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    page.on("response", lambda response: response.status < 400 or faults.append(f"missing {response.url}"))
    yield page
    page.close()
    assert faults == []


@pytest.mark.parametrize("name", SOURCES)
def test_page_renders_whole(name, page, site):
    page.goto(f"{site}book/{name}.html", wait_until="networkidle")
    page.evaluate("document.querySelectorAll('article details').forEach(each => each.open = true)")
    formulas = page.locator("article .math").count()
    assert formulas or "$$" not in SOURCES[name]
    expect(page.locator("article .math:has(mjx-container)")).to_have_count(formulas, timeout=20_000)
    assert page.locator("mjx-merror").count() == 0
    images = "[...document.querySelectorAll('article img')]"
    assert page.evaluate(f"{images}.filter(image => !image.naturalWidth).map(image => image.src)") == []
    undescribed = "image.alt.length < 20 || image.alt.includes('_images') || !image.closest('figure')"
    assert page.evaluate(f"{images}.filter(image => {undescribed}).map(image => image.src)") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    # The theme hides what spills out of the article, so look for that too.
    assert (
        page.evaluate(
            "(article => article.scrollWidth - article.clientWidth)(document.querySelector('article'))"
        )
        <= 1
    )
    for link in set(page.evaluate("[...document.links].map(link => link.href)")):
        if link.startswith(site):
            path, anchor = map(unquote, urldefrag(link.removeprefix(site)))
            assert (HTML / path).is_file(), link
            assert not anchor or f'id="{anchor}"' in (HTML / path).read_text(encoding="utf-8"), link


@pytest.mark.parametrize("name", [name for name, text in SOURCES.items() if "```{code-cell}" in text])
def test_chapter_offers_its_notebook(name, page, site):
    page.goto(f"{site}book/{name}.html")
    link = page.locator("a[href$='.ipynb']").first.evaluate("link => link.href")
    cells = json.loads(page.request.get(link).body())["cells"]
    assert "".join(cells[0]["source"]) in SOURCES[name]
    assert any(cell.get("outputs") for cell in cells)
    if os.environ.get("BOOK_REPOSITORY"):
        assert page.locator(f"a[href^='https://mybinder.org/'][href$='notebooks/{name}.ipynb']").count() == 1


@pytest.mark.parametrize("name", WITH_SLIDERS)
def test_every_slider_redraws_its_figure(name, page, site):
    page.goto(f"{site}book/{name}.html")
    expect(page.locator(".slider").first).to_be_visible()
    for box in page.locator(".slider").all():
        for control in box.locator("input").all():
            frames = []
            for key in ("Home", "End"):
                control.press(key)
                frames.append(box.locator("svg").first.inner_html())
            assert frames[0] != frames[1]


@pytest.mark.parametrize("name", [name for name in SOURCES if name[0].isdigit()])
def test_tables_have_captions_and_no_empty_header_row(name, page, site):
    page.goto(f"{site}book/{name}.html")
    assert page.locator("table.dataframe:not(.captioned-table table)").all_inner_texts() == []
    assert page.locator("table.dataframe thead tr:last-child th:last-child:empty").count() == 0


@pytest.mark.parametrize(
    ("query", "chapter", "passage"),
    [
        ("Tukey", "02-cleaning", "Take the quartiles"),
        ("Box-Cox", "02-cleaning", "apply the Box-Cox"),
        ("percentile", "01-reference", "or percentiles"),
        ("worm", "05b-checking", "Lay the diagonal flat"),
    ],
)
def test_search_lands_on_the_passage_that_teaches(query, chapter, passage, page, site):
    page.goto(f"{site}search.html?q={query}")
    first = page.locator("#search-results li").first
    expect(first.locator(".context")).to_contain_text(passage)
    assert "\\" not in first.inner_text()
    expect(page.locator("#search-results .context").nth(1)).to_contain_text(query, ignore_case=True)
    first.locator("a").click()
    assert chapter in page.url
    expect(page.locator("article p", has_text=passage)).to_be_in_viewport()


def test_a_section_that_moved_keeps_its_address(page, site):
    page.goto(f"{site}book/05-smoothing-and-checking.html#worm-plots")
    expect(page).to_have_url(f"{site}book/05b-checking-the-fit.html#worm-plots")
    expect(page.locator("#worm-plots")).to_be_visible()


def test_a_term_links_to_the_glossary_once(page, site):
    page.goto(f"{site}book/07-which-to-trust.html")
    expect(page.locator("article a[href='glossary.html#term-GAMLSS']")).to_have_count(1)
    expect(page.locator("article a[href='glossary.html#term-band']")).to_have_count(0)


@pytest.mark.parametrize(
    "name", ["04-lms-and-bcpe", "06-four-methods", "10-analytical-error", "which-method"]
)
def test_whatever_runs_off_a_phone_says_so(name, page, site):
    page.goto(f"{site}book/{name}.html", wait_until="networkidle")
    cut_off = page.evaluate(
        """[...document.querySelectorAll('article :not(.cell_input *)')]
        .filter(box => box.scrollWidth > box.clientWidth + 1 && getComputedStyle(box).overflowX == 'auto')
        .map(box => box.previousElementSibling?.matches('.scroll-sign:not([hidden])') || box.outerHTML)"""
    )
    assert set(cut_off) == {True}


def test_a_figure_can_be_enlarged(page, site):
    page.goto(f"{site}book/01-reference-intervals.html")
    page.locator("article figure img").first.click()
    assert page.locator("dialog.enlarged img").bounding_box()["width"] > 2 * PHONE["width"]
    page.locator("dialog.enlarged button").click()
    expect(page.locator("dialog.enlarged")).to_have_count(0)


@pytest.mark.parametrize("across", [0.03, 0.3, 0.55, 0.95])
def test_a_solution_opens_wherever_its_bar_is_clicked(across, page, site):
    page.goto(f"{site}book/01-reference-intervals.html", wait_until="networkidle")
    solution, bar = page.locator(".solution").first, page.locator(".solution .admonition-title").first
    expect(solution).to_have_class(re.compile("toggle-hidden"))
    bar.click(position={"x": across * bar.bounding_box()["width"], "y": 15})
    expect(solution).not_to_have_class(re.compile("toggle-hidden"))
    assert "#" not in page.url


def test_a_function_links_to_its_entry_under_the_name_that_users_type(page, site):
    page.goto(f"{site}book/methods.html")
    page.locator("article a:has(> code)", has_text="compare_methods").first.click()
    expect(page.locator("dt:target")).to_contain_text("pedref.compare_methods(")


def test_the_last_chapter_shows_its_report_and_offers_it(page, site):
    page.goto(f"{site}book/12-export-to-report.html")
    frames = page.locator("article iframe")
    expect(frames.first.content_frame.locator("h1")).to_contain_text("6 tests")
    expect(frames.last.content_frame.locator("h1")).to_contain_text("Creatinine")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this report").click()
    assert "Steps for a laboratory system" in download.value.path().read_text(encoding="utf-8")
