"""report.html in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import monai_uda
from monai_uda.report import write_results_page
from tests.fundus import retina, save

AWKWARD = "<b>50% #1 & 'co'.png"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", problems.append)
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or problems.append(request.url))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
    yield page
    assert problems == []


def names(page):
    return page.locator("tbody td:first-child").all_text_contents()


def shown(page):
    page.wait_for_function("[...document.images].every(image => image.complete && image.naturalWidth)")
    return page.locator("#stack img").evaluate_all("images => images.map(image => image.src.split('/').at(-2))")


def test_a_real_run_can_be_checked_by_eye(page, tmp_path):
    save(retina(), tmp_path / "in" / AWKWARD)
    (tmp_path / "in" / "z.png").touch()
    monai_uda.segment(tmp_path / "in", tmp_path / "out")
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.locator("header")).to_contain_text("research use only")
    assert names(page) == ["z.png", AWKWARD]
    assert shown(page) == ["photograph", "vessels", "artery", "vein", "disc", "cup", "valid_region"]
    with_vessels = page.locator("#frame").screenshot()
    page.get_by_label("Vessels", exact=True).uncheck()
    page.get_by_label("Uncertainty").check()
    assert shown(page) == ["photograph", "artery", "vein", "disc", "cup", "valid_region", "uncertainty"]
    assert page.locator("#frame").screenshot() != with_vessels
    width = page.locator("#stack").bounding_box()["width"]
    page.locator("#frame").hover()
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"document.querySelector('#stack').getBoundingClientRect().width > {1.2 * width}")
    page.get_by_role("cell", name="z.png").click()
    expect(page.locator("#title")).to_contain_text("z.png: corrupt")


def test_5000_rows_sort_and_filter_with_only_a_page_of_them_drawn(page, tmp_path):
    rows = [{"image": f"eye {n}", "status": "ok", "review": "", "quality": (n * 7 % 5000) / 5000} for n in range(5000)]
    rows[4000] |= {"review": "poor image quality"}
    rows[4500] = {"image": "</script>", "status": "blank", "review": ""}
    rows[2] |= {"quality": 1.0}
    write_results_page(tmp_path / "report.html", [(row, "a", set()) for row in rows], [])
    save(retina(), tmp_path / "report" / "photograph" / "a.jpg")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("5000 in all: 4998 fine, 1 to review, 1 failed")
    assert names(page)[:3] == ["</script>", "eye 4000", "eye 0"]
    assert len(names(page)) == 50
    page.get_by_role("button", name="Next").click()
    assert names(page)[0] == "eye 48"
    page.get_by_role("button", name="Quality").click(click_count=2)
    assert names(page)[0] == "eye 2"
    page.get_by_role("searchbox").fill("EYE 499")
    assert len(names(page)) == 11
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Only failed or to review").check()
    assert names(page) == ["eye 4000", "</script>"]
