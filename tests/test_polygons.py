import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import points_in_poly

pytest.importorskip("shapely", reason="`make install-label` adds it")

from monai_uda.apps.polygons import to_mask, to_polygons


def test_corners_lie_between_pixels():
    mask = np.zeros((5, 6), bool)
    mask[1:3, 2:5] = True
    (outline,) = to_polygons(mask)
    assert {tuple(corner) for corner in outline} == {(2, 1), (5, 1), (5, 3), (2, 3)}


@given(st.integers(0, 999), st.floats(0, 1))
def test_any_mask_survives_as_polygons_holes_and_all(seed, share):
    mask = np.random.default_rng(seed).random((17, 23)) < share
    polygons = to_polygons(mask)
    np.testing.assert_array_equal(to_mask(polygons, mask.shape), mask)
    centres = np.indices(mask.shape)[::-1].reshape(2, -1).T + np.array([0.501, 0.503])
    by_scikit_image = sum((points_in_poly(centres, polygon) for polygon in polygons), np.zeros(mask.size))
    np.testing.assert_array_equal(by_scikit_image.reshape(mask.shape), mask)
