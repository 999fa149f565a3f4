"""MONAI dictionary transforms for the acquisition that studies simulate.

Images are channel-first, (channel, i, j) or (channel, i, j, k), and k-space and masks have the same axes.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform, Randomizable
from monai.utils import convert_to_dst_type, convert_to_tensor

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Undersampling, zero_fill
from clinrecon.mri.fourier import resize_centred


class Undersampled(Randomizable, MapTransform):
    """Add ``<key>_kspace`` (complex, centred) and ``<key>_mask``, and leave the image as the target.

    Args:
        keys: The images. They share one mask, drawn anew at each call.
        settings: The keys of a protocol's condition: ``mask``, ``fraction``, ``mask_file``, ``phase``, ``noise``...
    """

    def __init__(self, keys: KeysCollection, *, allow_missing_keys: bool = False, **settings: Any) -> None:
        MapTransform.__init__(self, keys, allow_missing_keys)
        self.settings = Undersampling(**settings)
        if self.settings.coils > 1:
            raise InputError("this transform simulates one coil", "Leave out `coils`, or use Undersampling.acquire.")

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        mask_seed = self.R.randint(2**31)
        for key in self.key_iterator(result):
            image = convert_to_tensor(result[key], dtype=torch.float32)
            channels = tuple(map(str, range(len(image))))
            volume = Volume(image.reshape(*image.shape[:3], -1).numpy(force=True), np.eye(4), channels)
            acquired = self.settings.acquire(volume, seed=self.R.randint(2**31), mask_seed=mask_seed)
            kspace = acquired.kspace[:, :, 0].transpose(1, 3).reshape(len(image), *acquired.mask.T.shape, -1)
            result[f"{key}_kspace"] = (kspace if image.ndim == 4 else kspace[..., 0]).to(image.device)
            result[f"{key}_mask"] = acquired.mask.T.reshape(1, *kspace.shape[1:3], *[1] * (image.ndim - 3))
        return result


class ZeroFilld(MapTransform):
    """Add ``<key>_zero_filled``: the magnitude image of ``<key>_kspace``, on the grid of ``<key>``."""

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        for key in self.key_iterator(result):
            slices = zero_fill(result[f"{key}_kspace"].movedim((1, 2), (-2, -1)).unsqueeze(-3))
            image = resize_centred(slices, result[key].shape[1:3]).movedim((-2, -1), (1, 2))
            result[f"{key}_zero_filled"] = convert_to_dst_type(image, result[key], dtype=torch.float32)[0]
        return result
