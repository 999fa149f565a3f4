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
        "swinmr": "clinrecon.study.methods.swinmr:SwinMRMethod",
        "mlem": "clinrecon.study.methods.mlem:Mlem",
        "truth": "clinrecon.study.methods.truth:Truth",
        "precomputed": "clinrecon.study.methods.precomputed:Precomputed",
        "python": "clinrecon.study.methods.python:PythonMethod",
        "onnx": "clinrecon.study.methods.onnx:OnnxMethod",
    },
)

AnyMethod = Annotated[SerializeAsAny[Method], chosen_from(METHODS)]
