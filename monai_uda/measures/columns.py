"""Each column of the table, defined once: for `datapackage.json`, `methods.md`, the page's help and the manual."""

from itertools import product
from typing import NamedTuple

from monai_uda.measures.regions import RETINA_ENDS_MM, WIDE_ZONES, ZONES

MEASURES_VERSION = 2
"""Raise it when a definition changes, so that no study mixes the two unmarked."""

REFERENCES = {
    "Knudtson et al. 2003": "Knudtson MD, Lee KE, Hubbard LD, Wong TY, Klein R, Klein BE. Revised formulas for "
    "summarizing retinal vessel diameters. Curr Eye Res 2003;27(3):143-9.",
    "Grisan et al. 2008": "Grisan E, Foracchia M, Ruggeri A. A novel method for the automatic grading of retinal "
    "vessel tortuosity. IEEE Trans Med Imaging 2008;27(3):310-9.",
    "Silva et al. 2022": "Silva PS, Liu D, Glassman AR, et al. Assessment of fluorescein angiography nonperfusion in "
    "eyes with diabetic retinopathy using ultrawide field retinal imaging. Retina 2022;42(7):1302-10.",
}


class Column(NamedTuple):
    """In a definition, a word in capitals stands for each of its `PARTS`."""

    name: str
    title: str
    meaning: str
    unit: str = ""
    type: str = "number"
    """Frictionless Table Schema's."""
    group: str = ""


def _text(name: str, title: str, meaning: str) -> Column:
    return Column(name, title, meaning, type="string")


PARTS = {
    "KIND": {"vessel": "vessel", "artery": "artery", "vein": "vein"},
    "SIDE": {side: side for side in ("superior", "inferior", "nasal", "temporal")},
    "AXIS": {"x": "x", "y": "y"},
    "UNIT": {"px": "pixels", "dd": "disc diameters", "um": "micrometres"},
    "MODEL": {"vessels": "vessel", "disc_cup": "disc and cup", "artery_vein": "artery and vein"},
    "ZONE": {"zone_b": "zone B", "zone_c": "zone C"} | {zone: zone.replace("_", " ") for zone in WIDE_ZONES},
}
PLACES = {
    zone: f"{inner - 0.5:g} to {outer - 0.5:g} disc diameters from the disc's margin"
    for zone, (inner, outer) in ZONES.items()
} | {
    "posterior_pole": "under 10 mm from the fovea along the retina (Silva et al. 2022)",
    "mid_periphery": "10 to 15 mm from the fovea along the retina (Silva et al. 2022)",
    "far_periphery": "over 15 mm from the fovea along the retina (Silva et al. 2022)",
}
IN_WIDE_ZONES = ("density", "tortuosity", "calibre_dd", "calibre_um")

_VESSEL_MEASURES = [
    Column("density", "density", "The share of the region's area that the mask covers.", "fraction"),
    Column(
        "fractal_dimension",
        "fractal dimension",
        "The Minkowski-Bouligand dimension of the centrelines: 2 less the slope of log(share of the region within r "
        "of a centreline) against log r, for r from 0.5% to 7% of an ordinary field's width.",
        "ratio",
    ),
    Column(
        "tortuosity",
        "tortuosity",
        "Arc over chord (Grisan et al. 2008) for every stretch that is a third of a typical disc diameter long, "
        "along whole vessels and through their junctions, as the interquartile mean. A straight vessel has 1.",
        "ratio",
    ),
    Column(
        "curvature_tortuosity",
        "tortuosity by curvature",
        "The absolute curvature (Grisan et al. 2008) along whole vessels, smoothed over a main vein's width, as the "
        "interquartile mean. A straight vessel has 0.",
        "radians per typical disc diameter",
    ),
    Column(
        "branch_points",
        "branch points",
        "The junctions of exactly three stretches. Four are a crossing.",
        "count",
        "integer",
    ),
    Column(
        "calibre_UNIT",
        "calibre",
        "The full width at half depth of the profile across each vessel, in the photograph's green channel at full "
        "resolution, with any central reflex left out of the depth. It is the mean along the vessels, weighted by "
        "contrast, without the junctions.",
        "UNIT",
    ),
]
_EQUIVALENT = (
    "The six largest {} in zone B, joined widest with narrowest as {} √(w₁² + w₂²) until one is left (Knudtson et al. "
    "2003), as a trimmed mean over 20 circles. A trunk that leaves the picture keeps the width that it last had."
)

DEFINITIONS = {
    "The row": [
        _text("image", "image", "Its path in the input folder, or its pseudonym. #2 is a file's second photograph."),
        _text("status", "status", "ok, or why there are no results."),
        _text("review", "review", "Why a person should look at it, if at all."),
        _text("decision", "decision", "accepted or excluded, as a reader decided. An excluded row keeps its numbers."),
        _text("decision_note", "reader's note", "The reader's note."),
        _text("corrected", "corrected", "The masks that a person has corrected."),
        _text("duplicate_of", "duplicate of", "The earlier row that has the same photograph."),
        _text(
            "why_blank",
            "why blank",
            "Entries of columns and the reason that they are blank. * stands for any text, and the first entry that "
            "fits a blank column holds.",
        ),
        Column(
            "measures_version",
            "version of the definitions",
            f"{MEASURES_VERSION} for these definitions, and 1 for those of release 0.1.0, whose calibres, CRAE, CRVE, "
            "AVR, tortuosity, fractal dimension and wide views' densities must not be pooled with these.",
            type="integer",
        ),
    ],
    "The picture": [
        _text("image_kind", "kind of picture", "colour, grey or angiogram."),
        Column("wide_field", "wide view", "Whether it shows more than an ordinary camera does.", type="boolean"),
        _text(
            "projection",
            "projection",
            "dicom or assumed, if lengths and areas allow for a stereographic projection that the file states, or "
            "that a plain Optos export is taken to have.",
        ),
        Column("quality", "quality", "How clearly, and over how much of the retina, the vessels show.", "0 to 1"),
        Column("disc_quality", "disc quality", "How clearly the vessels show around the disc.", "0 to 1"),
        Column("scale", "scale", "The factor by which the picture was resized for the vessel network.", "ratio"),
        Column("um_per_px", "pixel size", "The spacing that was used, in the picture's middle.", "micrometres"),
        _text("eye", "eye", "right or left."),
        _text("eye_source", "source of the eye", "manifest, dicom or image, in that order of precedence."),
        _text("view", "view", "disc or macula, whichever is nearer the middle of the field."),
        Column("disc_AXIS_px", "disc AXIS", "The centre of the disc's visible part, from the top left.", "pixels"),
        Column("fovea_AXIS_px", "fovea AXIS", "The fovea's centre, from the top left.", "pixels"),
        Column(
            "ZONE_coverage",
            "coverage of ZONE",
            f"The share of the zone that is in view. The far periphery is taken to end at {RETINA_ENDS_MM:g} mm.",
            "fraction",
        ),
    ],
    "The disc": [
        Column("vertical_cdr", "vertical CDR", "The cup's full height over the disc's.", "ratio"),
        Column("horizontal_cdr", "horizontal CDR", "The cup's full width over the disc's.", "ratio"),
        Column("area_cdr", "area CDR", "The cup's area over the disc's.", "ratio"),
        Column("disc_diameter_px", "disc diameter", "That of a circle with the disc's area.", "pixels"),
        Column("disc_diameter_um", "disc diameter", "That of a circle with the disc's area.", "micrometres"),
        Column("SIDE_rim_UNIT", "SIDE rim", "From the disc's furthest point on that side to the cup's.", "UNIT"),
    ],
    "The vessels": [
        Column("crae_UNIT", "CRAE", _EQUIVALENT.format("arteries", 0.88), "UNIT"),
        Column("crve_UNIT", "CRVE", _EQUIVALENT.format("veins", 0.95), "UNIT"),
        Column("avr", "AVR", "CRAE over CRVE.", "ratio"),
        *(column._replace(name=f"KIND_{column.name}", title=f"KIND {column.title}") for column in _VESSEL_MEASURES),
    ],
    "Files": [
        _text("vessels_mask", "vessel mask", "A PNG: 255 vessel, 0 background."),
        _text("disc_cup_mask", "disc and cup mask", "A PNG: 0 cup, 128 rim, 255 background."),
        _text("artery_vein_mask", "artery and vein mask", "A PNG: red artery, blue vein, green crossing, on black."),
        _text("valid_region_mask", "valid region", "A PNG that is white where the retina is."),
        _text("overlay", "overlay", "A picture of the masks on the retina."),
        _text(
            "MODEL_weights",
            "MODEL weights",
            "The start of the SHA-256 of the weights that were used, with any habit that `adapt` fitted.",
        ),
    ],
}
_BY_SUFFIX = {
    "_probabilities": "A PNG of that region's probabilities, as 0-255.",
    "_mask": "A PNG of that model's masks.",
    "_weights": "The start of the SHA-256 of that model's weights.",
}


def _expand(column: Column) -> list[Column]:
    words, columns = [word for word in PARTS if word in column.name], []
    for choice in product(*(PARTS[word].items() for word in words)):
        name, title, unit = column.name, column.title, column.unit
        for word, (short, long) in zip(words, choice, strict=True):
            name, title, unit = name.replace(word, short), title.replace(word, long), unit.replace(word, long)
        columns.append(column._replace(name=name, title=title[0].upper() + title[1:], unit=unit))
    return columns


def vessel_columns(kind: str, zone: str) -> dict[str, str]:
    """The name of each measure's column, for a zone or for none. The unit comes last."""
    measures = [column.name for measure in _VESSEL_MEASURES for column in _expand(measure)]
    names = {m: f"{kind}_{m}_{zone}" for m in measures} | {
        f"calibre_{u}": f"{kind}_calibre_{zone}_{u}" for u in PARTS["UNIT"]
    }
    return {
        m: name.replace("__", "_").rstrip("_")
        for m, name in names.items()
        if zone not in WIDE_ZONES or m in IN_WIDE_ZONES
    }


def _every_column() -> dict[str, Column]:
    columns = {
        c.name: c._replace(group=group) for group, own in DEFINITIONS.items() for one in own for c in _expand(one)
    }
    for (zone, title), kind in product(PARTS["ZONE"].items(), PARTS["KIND"]):
        for measure, name in vessel_columns(kind, zone).items():
            whole = columns[f"{kind}_{measure}"]
            meaning = f"{whole.meaning} The region is {PLACES[zone]}."
            group = f"The vessels, {title}"
            columns[name] = whole._replace(name=name, title=f"{whole.title}, {title}", meaning=meaning, group=group)
    return columns


COLUMNS = _every_column()


def describe(name: str) -> Column:
    """One of our columns. A user's own bundle may name other masks."""
    return COLUMNS.get(name) or _text(name, name, _BY_SUFFIX["_" + name.rpartition("_")[2]])._replace(group="Files")


def is_measure(column: Column) -> bool:
    """Of the eye, so that several photographs of it can be combined."""
    return column.group.startswith(("The disc", "The vessels"))
