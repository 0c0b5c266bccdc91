"""What is no vessel in a wide view: the laser's lines, the rim of the region, and a lit lid."""

import numpy as np
import torch

import monai_uda
from monai_uda.measures import Findings
from monai_uda.transforms import Crop, RemoveScanLinesd, VesselMaskd
from tests.drawings import grid, line

ROUND = np.uint8(np.hypot(*(grid() - 448)) < 440)[None]


def sample(wide=True):
    crop = Crop.whole(ROUND.shape[1:], ROUND.shape[1:])
    return {"valid": ROUND, "valid_region": ROUND, "crop": crop, "findings": Findings(300, wide)}


def test_a_scan_line_goes_and_a_level_vessel_stays():
    clean = np.float32(-3 * line((300, 500), 0, 250, 7) * ROUND)
    striped = clean.copy()
    striped[:, 300:305] -= 2 * ROUND[:, 300:305]
    np.testing.assert_allclose(RemoveScanLinesd()(sample() | {"image": striped})["image"], clean, atol=1e-6)
    assert RemoveScanLinesd()(sample(wide=False) | {"image": striped})["image"] is striped


def test_a_view_narrower_than_a_span_is_left_alone():
    narrow = sample() | {"image": np.float32(ROUND), "findings": Findings(2000, True)}
    assert np.array_equal(RemoveScanLinesd()(narrow)["image"], ROUND)


def test_a_piece_along_the_rim_goes_and_a_vessel_that_reaches_it_stays():
    vessel, edge = line((448, 448), 0, 435, 5), line((400, 20), 0, 100, 5)
    logits = torch.tensor(20.0 * (vessel | edge) - 10)[None]
    assert np.array_equal(VesselMaskd()(sample() | {"pred": logits})["pred"][0], vessel)
    assert np.array_equal(VesselMaskd()(sample(wide=False) | {"pred": logits})["pred"][0], vessel | edge)


def test_a_lit_lid_is_outside_the_region_and_the_bright_disc_inside(real_data):
    region = monai_uda.analyse(real_data / "UWF" / "uwf4dr_rdr_dme_train_178.jpg", "vessels").masks["valid_region"]
    assert not region[80:200, 300:800].any() and region[330:550, 300:800].all()
