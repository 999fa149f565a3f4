"""Reconstruction methods by type."""

from typing import Annotated

from pydantic import SerializeAsAny

from clinrecon.core.registry import Registry
from clinrecon.core.settings import chosen_from
from clinrecon.study.methods.method import Method

METHODS: Registry[type[Method]] = Registry(
    "method",
    {
        "zero_filled": "clinrecon.study.methods.zero_filled:ZeroFilled",
        "sense": "clinrecon.study.methods.classical:Sense",
        "l1_wavelet": "clinrecon.study.methods.classical:L1Wavelet",
        "tv": "clinrecon.study.methods.classical:TotalVariation",
        "admm_net": "clinrecon.study.methods.unrolled:AdmmNetMethod",
        "unet": "clinrecon.study.methods.refiners:UNetMethod",
        "dagan": "clinrecon.study.methods.refiners:DaganMethod",
        "piddgan": "clinrecon.study.methods.refiners:PiddganMethod",
        "swinmr": "clinrecon.study.methods.refiners:SwinMRMethod",
        "cascade": "clinrecon.study.methods.unrolled:CascadeMethod",
        "mlem": "clinrecon.study.methods.mlem:Mlem",
        "tuned_mlem": "clinrecon.study.methods.tuned_mlem:TunedMlem",
        "cnn3d": "clinrecon.study.methods.fewview:Cnn3dMethod",
        "dual_cnn3d": "clinrecon.study.methods.fewview:DualCnn3dMethod",
        "sstrans3d": "clinrecon.study.methods.fewview:SSTrans3dMethod",
        "tipnet": "clinrecon.study.methods.fewview:TipNetMethod",
        "truth": "clinrecon.study.methods.truth:Truth",
        "precomputed": "clinrecon.study.methods.precomputed:Precomputed",
        "python": "clinrecon.study.methods.python:PythonMethod",
        "onnx": "clinrecon.study.methods.onnx:OnnxMethod",
    },
)

AnyMethod = Annotated[SerializeAsAny[Method], chosen_from(METHODS)]
