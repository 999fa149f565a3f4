"""Segmenters by type."""

from typing import Annotated

from pydantic import SerializeAsAny

from clinrecon.core.registry import Registry
from clinrecon.core.settings import chosen_from
from clinrecon.study.segmenters.segmenter import Segmenter

SEGMENTERS: Registry[type[Segmenter]] = Registry(
    "segmenter",
    {
        "brats_unet": "clinrecon.study.segmenters.brats_unet:TumourSegmenter",
        "monai": "clinrecon.study.segmenters.monai:MonaiSegmenter",
        "precomputed": "clinrecon.study.segmenters.precomputed:PrecomputedSegmenter",
    },
)

AnySegmenter = Annotated[SerializeAsAny[Segmenter], chosen_from(SEGMENTERS, default="brats_unet")]
