"""Arrays as fields of the stored geometry and normal limits."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from clinrecon.core.volume import Array


def shaped(*shape: int) -> PlainValidator:
    """A validator of finite arrays of one shape. It rounds them, so that files are short and exact."""

    def validate(value: Any) -> Array:
        array = np.array(value, float).round(6)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"expected {shape} finite numbers")
        return array

    return PlainValidator(validate)


AS_LISTS = PlainSerializer(np.ndarray.tolist)
Point = Annotated[Array, shaped(3), AS_LISTS]
