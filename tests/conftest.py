import os
from pathlib import Path

import hypothesis
import pytest

import monai_uda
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
