"""Everything around the phantom's heart: trunk, breasts, lungs, spine, liver, gallbladder, spleen and gut."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from clinrecon.core.volume import Array
from clinrecon.spect.canvas import Canvas, inside
from clinrecon.spect.truth import Sex, State

SOFT_TISSUE, _LUNG, _BONE, _FAT = 0.0154, 0.0045, 0.022, 0.014
"""Attenuation per millimetre at 140 keV."""
_EDGE_MM = 8
"""Organs fade over this distance, for breathing."""


def paint_organs(canvas: Canvas, heart: Array, sex: Sex, state: State, body: Generator, scan: Generator) -> None:
    """Draw the organs around a left ventricle centred at ``heart``.

    ``body`` decides the anatomy, and ``scan`` what changes between one subject's scans: uptake, and where the
    tracer has reached in the gut.
    """
    width, depth = body.uniform(145, 175), body.uniform(100, 120)
    # The trunk's axis lies right of the heart and behind it.
    axis = heart + np.array([width - body.uniform(92, 108), body.uniform(68, 78) - depth, 0])
    background = scan.uniform(0.025, 0.055)

    def blob(centre: ArrayLike, radii: ArrayLike, activity: float, attenuation: float = SOFT_TISSUE) -> None:
        a, b, c = np.asarray(radii, float).tolist()
        box, (x, y, z) = canvas.around(centre, np.asarray(radii) * (1 + _EDGE_MM / 2 / min(a, b, c)))
        level = np.sqrt((x / a) ** 2 + (y / b) ** 2 + (z / c) ** 2)
        canvas.paint(box, inside(level - 1, _EDGE_MM / min(a, b, c)), activity, attenuation)

    if sex == "female":
        size = body.uniform(0.8, 1.2)
        for side in (-1, 1):
            place = (side * 0.55 * width, 0.8 * depth, body.uniform(-10, 20))
            blob(axis + place, size * np.array([58, 40, 55]), background / 2, _FAT)

    box, (x, y, _) = canvas.around(axis, (width, depth, np.inf))
    trunk = inside(np.abs(x / width) ** 2.6 + np.abs(y / depth) ** 2.6 - 1, 0.08)
    canvas.paint(box, trunk, background, SOFT_TISSUE)

    lung = scan.uniform(0.03, 0.08)
    for side in (-1, 1):
        blob(axis + np.array([side * 0.48 * width, -8, 55]), (0.38 * width, 0.74 * depth, 115), lung, _LUNG)
    blob(axis + np.array([0, 15, 20]), (38, 0.7 * depth, 120), background)
    blob(axis + np.array([0, -0.62 * depth, 0]), (20, 22, 400), background, _BONE)

    # Exercise draws blood from the abdomen, so the liver is fainter at stress.
    liver = scan.uniform(0.25, 0.7) if state == "stress" else scan.uniform(0.4, 1.0)
    dome = body.uniform(-35, -5)
    blob(axis + np.array([-0.4 * width, 5, dome - 85]), (0.48 * width, 0.75 * depth, 65), background)
    blob(axis + np.array([0.38 * width, 5, dome - 65]), (0.48 * width, 0.76 * depth, 75), liver)
    blob(heart + np.array([45, 5, dome - 52]), (body.uniform(45, 70), 42, 28), liver)
    blob(axis + np.array([-0.62 * width, -0.45 * depth, dome - 75]), (28, 38, 45), scan.uniform(0.3, 0.7))
    blob(axis + np.array([0.35 * width, 0.5 * depth, dome - 105]), (15, 20, 18), scan.uniform(1, 3))

    gut = np.exp(scan.uniform(np.log(0.3), np.log(2.5)))
    for _ in range(5):
        loop = scan.uniform((-55, -50, -125), (50, 30, -60))
        blob(heart + loop, scan.uniform(12, 26, 3) * (1.2, 1.2, 0.8), gut * scan.uniform(0.5, 1.2))
