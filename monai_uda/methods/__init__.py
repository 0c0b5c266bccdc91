"""Adaptation methods, which plug into the one trainer and compose. None knows what it is segmenting."""

from monai_uda.methods.adabn import AdaBN
from monai_uda.methods.adaptseg import AdaptSeg
from monai_uda.methods.adversary import Adversary
from monai_uda.methods.amcd import AMCD
from monai_uda.methods.annotator_habits import AnnotatorHabits
from monai_uda.methods.cfea import CFEA
from monai_uda.methods.dann import DANN
from monai_uda.methods.dsbn import DSBN
from monai_uda.methods.entropy_minimisation import EntropyMinimisation
from monai_uda.methods.fine_tuning import FineTuning
from monai_uda.methods.mean_teacher import MeanTeacher
from monai_uda.methods.method import Combination, Method, choose_method
from monai_uda.methods.self_training import SelfTraining
from monai_uda.methods.step import Step, descend
from monai_uda.methods.teacher import EMATeacher
from monai_uda.methods.transfer_normalisation import TransferNormalisation

__all__ = [
    "AMCD",
    "CFEA",
    "DANN",
    "DSBN",
    "AdaBN",
    "AdaptSeg",
    "Adversary",
    "AnnotatorHabits",
    "Combination",
    "EMATeacher",
    "EntropyMinimisation",
    "FineTuning",
    "MeanTeacher",
    "Method",
    "SelfTraining",
    "Step",
    "TransferNormalisation",
    "choose_method",
    "descend",
]
