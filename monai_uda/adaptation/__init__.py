"""Adapting a trained model to a camera: a first look, a fitted habit, fine-tuning, and the verdict."""

from monai_uda.adaptation.adaptation import Adaptation
from monai_uda.adaptation.fine_tuning import FineTuner
from monai_uda.adaptation.first_look import FirstLook
from monai_uda.adaptation.running import run_together
from monai_uda.adaptation.tasks import ArteriesAndVeins, DiscAndCup, Vessels
from monai_uda.adaptation.verdict import Look, Verdict, Verdicts

__all__ = [
    "Adaptation",
    "ArteriesAndVeins",
    "DiscAndCup",
    "FineTuner",
    "FirstLook",
    "Look",
    "Verdict",
    "Verdicts",
    "Vessels",
    "run_together",
]
