"""What each process of `test_distributed` runs."""

import json
import sys
from pathlib import Path

import torch

import monai_uda
from monai_uda.engines import Segmenter, Trainer, hardware, process_group
from monai_uda.shipped import overlay_names

source, photographs, output = map(Path, sys.argv[1:])
finish, draw = Trainer._finish, Trainer._draw_step


def remember(trainer):
    trainer.last_step = draw(trainer)
    return trainer.last_step


def record(trainer):
    finish(trainer)
    state = {"network": trainer.trained.state_dict(), "method": trainer.method.state_dict()}
    batch = trainer.last_step.source_images
    torch.save({"state": state, "batch": batch}, output / f"{trainer.method.name}.{trainer.state.rank}.pt")


Trainer._finish, Trainer._draw_step = record, remember
hardware.usable_cores = lambda: 6
with process_group():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the six cores are not really there
    for method in overlay_names("methods"):
        monai_uda.train(
            "vessels", source, output / method, target=source, method=method, epochs=2, epoch_length=2, batch_size=2
        )
    monai_uda.segment(photographs, output / "three", "disc-cup")
    monai_uda.segment(photographs / "patient0.png", output / "one", "disc-cup")
    monai_uda.evaluate("vessels", source, output / "scores")

    # With the middle one finished, dealing all three in turn would leave both of the others to the first process.
    monai_uda.segment(photographs / "patient1.png", output / "resumed", "disc-cup")
    worked_on, work = [], Segmenter._work
    Segmenter._work = lambda *arguments: worked_on.append(arguments[-1]["image"].name) or work(*arguments)
    monai_uda.segment(photographs, output / "resumed", "disc-cup")
    share = {"images": worked_on, "threads": threads}
    (output / f"share.{torch.distributed.get_rank()}.json").write_text(json.dumps(share))
