import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.fundus import python

CHECKOUT = Path(__file__).parents[1]
TUTORIAL = "".join(
    re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/tutorial.md").read_text(encoding="utf-8"), re.S)
)


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_carries_everything_and_works_outside_the_checkout(photograph, vessel_set, tmp_path, way):
    ignored = shutil.ignore_patterns(".*", "demo", "runs", "build", "*.egg-info", "__pycache__")
    source, site = shutil.copytree(CHECKOUT, tmp_path / "source", ignore=ignored), tmp_path / "site"
    options = "--no-deps", "--no-build-isolation"
    if way == "git":
        for command in ("init", "add .", "-c user.name=test -c user.email= commit --message=test"):
            subprocess.run(["git", *command.split()], cwd=source, check=True, capture_output=True)
        package = f"git+{source.as_uri()}"
    else:
        python("-m", "pip", "wheel", *options, "--wheel-dir", tmp_path, source, check=True)
        (package,) = tmp_path.glob("*.whl")
    run = python("-m", "pip", "install", *options, "--no-compile", "--target", site, package)
    assert run.returncode == 0, run.stderr
    for folder, installed in [("monai_uda", ""), ("bundles", "bundles"), ("configs", "configs")]:
        wanted = [path.relative_to(source / folder) for path in (source / folder).rglob("*") if path.is_file()]
        assert [path for path in wanted if not (site / "monai_uda" / installed / path).is_file()] == []
    script = f"""
import monai_uda.shipped
assert str(monai_uda.shipped.ROOT).startswith({str(site)!r})
assert monai_uda.segment({str(photograph)!r}, "out")[0]["status"] == "ok"
monai_uda.train("vessels", {str(vessel_set)!r}, "bundle", method="source-only", epochs=1, epoch_length=1)
{TUTORIAL}
assert f1 > 0.7, f1
"""
    run = python("-c", script, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert run.returncode == 0, run.stderr
