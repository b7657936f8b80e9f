"""The page that `report --html` writes, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cli.tool import event_line, run

LOG = "".join(
    [
        event_line(time="2027-01-02T10:00:00Z") * 3,
        event_line("injection.x", time="2027-01-02T10:30:00Z", tool="fetch", request_id="r-17"),
        event_line("mcp.tool_denied", time="2027-01-02T11:00:00Z", tool="drop", action="blocked"),
    ]
)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    chromium = chromium or shutil.which("google-chrome")
    assert chromium, "these tests need Chromium or Chrome on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def dashboard(browser, tmp_path):
    """Opens a log's page. The test fails if the page complains or loads anything."""
    file = tmp_path / "report.html"
    pages, trouble = [], []

    def open_page(log, **options):
        run("report", "--html", file, stdin=log)
        page = browser.new_page(**options)
        pages.append(page)
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda what: trouble.append(what))
        page.on("request", lambda sent: sent.url == file.as_uri() or trouble.append(sent))
        page.goto(file.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def rows(page):
    return page.locator("#events tbody tr:visible")


def test_it_shows_totals_time_and_rankings_even_without_its_script(dashboard):
    page = dashboard(LOG, java_script_enabled=False)
    expect(page.locator(".totals dd")).to_have_text(["1", "0", "4", "0", "0"])
    expect(page.locator("#tools a")).to_have_text(["search", "drop", "fetch"])
    expect(page.locator("#tokens .number")).to_have_text(["5"])
    expect(page.locator("#enforce a")).to_have_text(["dlp.aws_access_key", "injection.x"])
    expect(page.locator("#exceptions code")).to_contain_text('"tools":["search"]')
    expect(rows(page).first).to_contain_text("mcp.tool_denied")
    heights = [bar.bounding_box()["height"] for bar in page.locator(".chart .stack:visible").all()]
    assert [round(3 * height / heights[0]) for height in heights] == [3, 1, 1]


def test_the_filters_work_from_the_keyboard(dashboard):
    page = dashboard(LOG)
    page.keyboard.type("/R-17 fetch")
    expect(rows(page)).to_have_count(1)
    page.keyboard.press("Tab")
    page.keyboard.type("b")
    expect(page.get_by_role("status")).to_have_text("No recent event matches")
    page.get_by_role("button", name="Clear").press("Enter")
    expect(rows(page)).to_have_count(5)
    page.locator("#tools a").first.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Showing 3 of 5")


def test_markup_in_a_log_stays_text(dashboard):
    markup = "\"'></script></style><img src=x onerror=alert(1)><!--"
    fields = dict.fromkeys(["host", "tool", "method", "token", "caller", "request_id"], markup)
    page = dashboard(event_line(markup, markup + "\u202e", **fields) + event_line(host=markup) * 3)
    expect(page.locator("img")).to_have_count(0)
    assert "\u202e" not in page.content()
    page.locator("#tools").get_by_text(markup).click()
    expect(rows(page)).to_have_count(1)


def test_it_follows_the_colour_scheme(dashboard):
    def brightness(scheme):
        page = dashboard(LOG, color_scheme=scheme)
        return page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)")

    assert brightness("dark") < 50 < 200 < brightness("light")


def test_long_names_fit_a_phone(dashboard):
    log = event_line(tool="x" * 128, host="y" * 200) * 3
    page = dashboard(log, viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_an_empty_log_says_where_events_come_from(dashboard):
    page = dashboard("Envoy is starting\n")
    expect(page.locator(".empty")).to_contain_text("standard error")
