"""Slabs as pictures for the HTML viewer. Arrays have axes (slice, row, column)."""

import io
from base64 import b64encode

import numpy as np
from PIL import Image, ImageColor
from scipy.ndimage import binary_erosion

from clinrecon.core.volume import Array
from clinrecon.report.figures.panel import outline_colour


def _url(pixels: Array) -> str:
    """A slab as one lossless PNG, its slices one below another."""
    content = io.BytesIO()
    Image.fromarray(np.concatenate(pixels)).save(content, "PNG", compress_level=4)
    return "data:image/png;base64," + b64encode(content.getvalue()).decode()


def outlines(masks: dict[str, Array], regions: list[str], kept: slice) -> str:
    if not masks:
        return ""
    pixels = np.zeros((*next(iter(masks.values())).shape, 4), np.uint8)
    for name, mask in masks.items():
        rim = mask & ~binary_erosion(mask, [[[0, 1, 0], [1, 1, 1], [0, 1, 0]]])
        pixels[rim] = ImageColor.getcolor(outline_colour(regions.index(name)), "RGBA")
    return _url(pixels[kept])


def grey_strip(windowed: Array) -> str:
    """From values whose window runs from 0 to 1."""
    return _url(np.rint(255 * windowed.clip(0, 1)).astype(np.uint8))
