"""report.html in a real browser."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import monai_uda
from monai_uda.measures.columns import COLUMNS
from monai_uda.report import PageRow, write_results_page
from tests import toy_study
from tests.fundus import load, retina, save

AWKWARD = "<b>50% #1 & 'co'.png"


def names(page):
    return page.locator("#list td:first-child").all_text_contents()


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
    assert shown(page) == ["photograph", "vessels", "artery", "vein", "disc", "cup", "trunks", "valid_region"]
    with_vessels = page.locator("#frame").screenshot()
    page.get_by_label("Vessels", exact=True).uncheck()
    page.get_by_label("Uncertainty").check()
    assert shown(page) == ["photograph", "artery", "vein", "disc", "cup", "trunks", "valid_region", "uncertainty"]
    assert page.locator("#frame").screenshot() != with_vessels
    width = page.locator("#stack").bounding_box()["width"]
    page.locator("#frame").hover()
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"document.querySelector('#stack').getBoundingClientRect().width > {1.2 * width}")
    page.get_by_role("cell", name="z.png").click()
    expect(page.locator("#title")).to_contain_text("z.png: corrupt")


def framed(page):
    shown(page)
    return np.asarray(Image.open(io.BytesIO(page.locator("#frame").screenshot())).convert("RGB")).astype(int)


def decided(page):
    return page.locator("#list td:nth-child(3)").all_text_contents()


def test_the_chosen_image_has_its_measures_their_meanings_and_a_legend(page, segmented):
    output, row = segmented
    page.goto((output / "report.html").as_uri())
    line = page.locator("#measures tr").filter(has_text="crae_dd")
    expect(line).to_contain_text("Knudtson")
    number, unit = line.locator("td").text_content().split(" ", 1)
    assert (float(number), unit) == (pytest.approx(row["crae_dd"], abs=1e-3), "disc diameters")
    expect(page.locator("#measures tr").filter(has_text="crae_um")).to_contain_text("Blank: the size of a pixel is")
    swatch = page.locator("#legend label").filter(has_text="Vein").locator(".swatch")
    expect(swatch).to_have_css("background-color", "rgb(0, 60, 255)")
    trunks = np.argwhere(load(output / "report/trunks/eye.png"))[:, ::-1]
    reach = np.hypot(*(trunks - (row["disc_x_px"], row["disc_y_px"])).T) / row["disc_diameter_px"]
    assert (len(trunks) > 500, reach.min() > 0.5, reach.max() < 1.6) == (True, True, True)


@pytest.mark.parametrize("width", [360, 1400])
def test_one_key_puts_the_disc_in_the_middle_in_any_window(page, segmented, width):
    output, row = segmented
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((output / "report.html").as_uri())
    page.get_by_text("Choose columns").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.keyboard.press("d")
    picture = framed(page)
    page.get_by_label("Cup", exact=True).uncheck()
    cup = np.argwhere(abs(picture - framed(page)).sum(2) > 60)
    assert cup.mean(0) == pytest.approx(np.array(picture.shape[:2]) / 2, abs=0.05 * min(picture.shape[:2]))
    assert np.ptp(cup[:, 0]) == pytest.approx(row["vertical_cdr"] * min(picture.shape[:2]) / 3.3, rel=0.3)


def test_decisions_outlive_a_reload_reach_the_table_and_outlive_later_runs(page, tmp_path):
    for number, name in enumerate(["a.png", AWKWARD, "=c.png"]):
        save(toy_study.picture(number), tmp_path / "in" / name)
    toy_study.segment(tmp_path / "in", study := tmp_path / "out")
    page.goto((study / "report.html").as_uri())
    assert names(page) == [AWKWARD, "=c.png", "a.png"]
    note = '=exclude, "<img src=x onerror=fail()>" Müller'
    page.keyboard.press("n")
    page.keyboard.type(note)
    for key in ("Enter", "x", "ArrowDown", "a", "ArrowDown", "a", "u"):
        page.keyboard.press(key)
    page.reload()
    assert decided(page) == ["excluded", "accepted", ""]
    expect(page.get_by_label("Your note")).to_have_value(note)
    expect(page.locator("#decided")).to_contain_text("1 accepted, 1 excluded. Not yet in the table")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save decisions").click()
    monai_uda.measure(study, decisions=download.value.path())
    toy_study.segment(tmp_path / "in", study, weights="second")
    rows = [(row["decision"], row["decision_note"]) for row in toy_study.table(study)]
    assert rows == [("excluded", f"'{note}"), ("accepted", ""), ("", "")]
    page.reload()
    expect(page.locator("#decided")).to_have_text("1 accepted, 1 excluded.")
    page.evaluate("localStorage.clear()")
    page.reload()
    assert decided(page) == ["excluded", "accepted", ""]
    expect(page.get_by_label("Your note")).to_have_value(note)


def test_one_studys_decisions_do_not_show_in_another(page, tmp_path):
    save(toy_study.picture(0), tmp_path / "in" / "a.png")
    for study in ("first", "second"):
        toy_study.segment(tmp_path / "in", tmp_path / study)
        page.goto((tmp_path / study / "report.html").as_uri())
        assert decided(page) == [""]
        page.keyboard.press("x")
        assert decided(page) == ["excluded"]


def test_5000_rows_sort_and_filter_with_only_a_page_of_them_drawn(page, tmp_path):
    numbers = dict.fromkeys((name for name, column in COLUMNS.items() if column.type == "number"), 0.1234)
    rows = [numbers | {"image": f"eye {n}", "status": "ok", "quality": (n * 7 % 5000) / 5000} for n in range(5000)]
    rows[4000] |= {"review": "poor image quality"}
    rows[4500] = {"image": "</script>", "status": "blank", "review": ""}
    rows[2] |= {"quality": 1.0}
    rows[77] |= {"crve_dd": 0.01}
    entries = [PageRow(row, f"row-{number}", "a") for number, row in enumerate(rows)]
    write_results_page(tmp_path / "report.html", "study", [*COLUMNS.values()], entries, {})
    save(retina(), tmp_path / "report" / "photograph" / "a.jpg")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("5000 in all: 4998 fine, 1 to review, 1 failed")
    assert names(page)[:3] == ["</script>", "eye 4000", "eye 0"]
    assert len(names(page)) == 50
    page.get_by_role("button", name="Next").click()
    assert names(page)[0] == "eye 48"
    page.get_by_role("button", name="Quality").click(click_count=2)
    assert names(page)[0] == "eye 2"
    page.get_by_text("Choose columns").click()
    page.get_by_label("CRVE (disc diameters)", exact=True).check()
    page.get_by_role("button", name="CRVE").click()
    assert names(page)[0] == "eye 77"
    page.get_by_role("searchbox").fill("EYE 499")
    assert len(names(page)) == 11
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Only failed or to review").check()
    assert names(page) == ["eye 4000", "</script>"]
