"""The segmenter, the discriminator and normalisation by domain, with ways to load and speed them up."""

from monai_uda.networks.adapter import AnyNetwork, FeatureAdapter
from monai_uda.networks.discriminator import DCGANDiscriminator
from monai_uda.networks.domain_norm import DomainNorm
from monai_uda.networks.folding import fold_normalisation
from monai_uda.networks.transnorm import TransNorm, transferability
from monai_uda.networks.unet import Prediction, TransNormUNet, UNet, stride_of
from monai_uda.networks.weights import initialise, load_weights, save_weights

__all__ = [
    "AnyNetwork",
    "DCGANDiscriminator",
    "DomainNorm",
    "FeatureAdapter",
    "Prediction",
    "TransNorm",
    "TransNormUNet",
    "UNet",
    "fold_normalisation",
    "initialise",
    "load_weights",
    "save_weights",
    "stride_of",
    "transferability",
]
