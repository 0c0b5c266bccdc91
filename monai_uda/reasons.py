"""Why a person should look at a picture."""

from enum import StrEnum


class Reason(StrEnum):
    """Each is also its sentence in the column `review`. Records store the name, so a sentence may be reworded."""

    MAYBE_NO_RETINA = "may not be a fundus photograph"
    TWO_RETINAS = "shows two retinas or more, and only the largest was read"
    COLOURS_EXCHANGED = "its red and blue colours look exchanged"
    GREY = "a grey image has no artery and vein result"

    POOR_QUALITY = "poor image quality (blurred, hazy or dark)"
    FEW_VESSELS = "almost no vessels found"
    CLASSES_DO_NOT_FIT = "the arteries and veins do not add up to the vessels"
    CLASSES_LOPSIDED = "the shares of artery and vein are implausible"

    NO_DISC = "no optic disc found"
    DISC_UNCERTAIN = "the vessels and the colours do not agree on where the optic disc is"
    DISC_WRONG_SIZE = "the disc's size does not fit the vessels or the fovea"
    DISC_PARTLY_SEEN = "disc partly out of view"
    DISC_TOO_SMALL = "disc too small for a CDR"
    DISC_UNCLEAR = "the disc is dark or its outline is unclear, so it has no CDR"
    POOR_DISC_QUALITY = "poor disc quality (blurred, hazy or dark)"
    NO_CUP = "no cup found"

    LOOKS_LEFT = "given as a right eye, but looks like a left one"
    LOOKS_RIGHT = "given as a left eye, but looks like a right one"
    MANIFEST_EYE = "the manifest's eye is neither right nor left"
    MANIFEST_SPACING = "the manifest's um_per_px is not a positive number"
    DRAWN_ON_ANOTHER = "its corrected mask was drawn on another photograph of this name"
