import os
import shutil
import sys
from pathlib import Path

import hypothesis
import pytest

import monai_uda
from monai_uda.cli import main
from tests import fundus

hypothesis.settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MONAI_UDA_DATA"):
        pytest.skip("set MONAI_UDA_DATA to the folder of public fundus sets")
    return Path(os.environ["MONAI_UDA_DATA"])


@pytest.fixture(scope="session")
def photograph(tmp_path_factory):
    """Not square, so that a transposed mask cannot pass."""
    return fundus.save(fundus.retina(), tmp_path_factory.mktemp("photograph") / "eye.png")


@pytest.fixture(scope="session")
def segmented(photograph, tmp_path_factory):
    """The folder of results for `photograph`, and its row."""
    output = tmp_path_factory.mktemp("segmented")
    (row,) = monai_uda.segment(photograph, output)
    return output, row


@pytest.fixture(scope="session")
def vessel_set(tmp_path_factory):
    return fundus.write_set(tmp_path_factory.mktemp("Mrs Smith"), fundus.REFERENCE / "vessels.png")


@pytest.fixture(scope="session")
def disc_set(tmp_path_factory):
    return fundus.write_set(tmp_path_factory.mktemp("Mrs Jones"), fundus.REFERENCE / "disc_cup.png")


@pytest.fixture(scope="session")
def artery_vein_set(tmp_path_factory):
    return fundus.write_set(tmp_path_factory.mktemp("Mrs Brown"), fundus.REFERENCE / "artery_vein.png")


@pytest.fixture(scope="session")
def sets(vessel_set, disc_set, artery_vein_set):
    return {"vessels": vessel_set, "disc-cup": disc_set, "artery-vein": artery_vein_set}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", problems.append)
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or problems.append(request.url))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    yield page
    assert problems == []


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["monai-uda", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run
