import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from monai_uda.data.png import write_png
from monai_uda.report.pictures import Layer, write_layer

SIDE = st.integers(1, 40)


@given(arrays(np.uint8, st.tuples(SIDE, SIDE) | st.tuples(SIDE, SIDE, st.just(3))))
def test_pillow_reads_back_the_pixels_and_the_text(tmp_path_factory, pixels):
    write_png(pixels[::-1], path := tmp_path_factory.mktemp("png") / "mask.png", {b"tEXt": b"key\0value"})
    with Image.open(path) as image:
        image.verify()
    with Image.open(path) as image:
        assert np.array_equal(image, pixels[::-1])
        assert image.info == {"key": "value"}


def test_a_layer_is_its_colour_from_clear_to_opaque(tmp_path):
    write_layer(Layer(np.uint8([[0, 136, 255]]), (1, 2, 3)), tmp_path / "layer.png")
    shown = np.asarray(Image.open(tmp_path / "layer.png").convert("RGBA"))
    assert shown.tolist() == [[[1, 2, 3, 0], [1, 2, 3, 136], [1, 2, 3, 255]]]
