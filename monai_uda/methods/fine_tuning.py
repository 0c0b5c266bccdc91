"""Training on, from trained weights."""

from monai_uda.methods.method import Method


class FineTuning(Method):
    """The supervised loss alone, with the normalisation's statistics frozen: a few images would give poor ones.

    >>> FineTuning().learns_statistics
    False
    """

    name = "fine-tuning"
    learns_statistics = False
