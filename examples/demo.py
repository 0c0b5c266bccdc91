"""What `make demo` runs: segment a real photograph, then adapt to a simulated camera. `python examples/demo.py OUT`."""

import shutil
import sys
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageFilter

import monai_uda

RETINA = Path(skimage.data.data_dir, "retina.jpg")


def simulate_camera(folder: Path, count: int = 12) -> None:
    """The one retina, turned, as a camera that is out of focus would show it. A real folder would hold many eyes."""
    random, retina = np.random.default_rng(0), Image.open(RETINA).resize((700, 700), Image.Resampling.LANCZOS)
    folder.mkdir(parents=True)
    for number in range(count):
        turned = retina.rotate(random.uniform(-40, 40), Image.Resampling.BICUBIC)
        turned.filter(ImageFilter.GaussianBlur(3)).save(folder / f"eye{number:02}.jpg", quality=90)


def main(output: Path) -> None:
    (row,) = monai_uda.segment(RETINA, output)
    print(f"\nA {row['eye']} eye. Vessel density {row['vessel_density']:.3f}", end=", ")
    print(f"artery-to-vein ratio {row['avr']:.2f}, vertical cup-to-disc ratio {row['vertical_cdr']:.2f}")
    files = {
        "Vessels": row["vessels_mask"],
        "Disc and cup": row["disc_cup_mask"],
        "Artery, vein": row["artery_vein_mask"],
    }
    for title, name in (files | {"Overlay": row["overlay"], "Table": "results.csv", "Report": "report.html"}).items():
        print(f"  {title:<14}{output / name}")

    print("\nLooking at how the three models do on a simulated camera, without labels")
    adaptation = output / "adaptation"
    shutil.rmtree(adaptation, ignore_errors=True)
    simulate_camera(adaptation / "camera")
    verdicts = monai_uda.adapt(None, adaptation / "camera", adaptation / "bundles")
    print(f"{verdicts.summary}\n  {'Bundles':<14}{adaptation / 'bundles'}\n  {'Report':<14}{verdicts.page}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
