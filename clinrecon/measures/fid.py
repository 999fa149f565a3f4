"""What each case adds to the Fréchet inception distance of an arm: the features of some of its slices."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from pydantic import PositiveInt

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array
from clinrecon.measures.measure import Evidence, WholeArm
from clinrecon.measures.slices import filled_slices
from clinrecon.networks.inception import HUB_WEIGHTS, open_inception
from clinrecon.networks.inference import default_device, predict
from clinrecon.networks.weights import Weights, WeightsSource

_OFFLINE = (
    f"Without a connection, copy model.safetensors from huggingface.co/{HUB_WEIGHTS.removeprefix('hf://')} into a "
    "folder and list the measure as {fid: {weights: FOLDER}}, or remove fid from `measures`."
)


class Fid(WholeArm):
    """Fréchet and kernel inception distances between an arm's slices and the reference's, in `fid.csv`."""

    citations = (
        "Heusel M, Ramsauer H, Unterthiner T, Nessler B, Hochreiter S. GANs trained by a two time-scale update "
        "rule converge to a local Nash equilibrium. NeurIPS 2017.",
        "Bińkowski M, Sutherland DJ, Arbel M, Gretton A. Demystifying MMD GANs. ICLR 2018.",
    )
    weights: WeightsSource = HUB_WEIGHTS
    """Inception v3: a hub id, a folder with `model.safetensors`, or a file. pytorch-fid's file is recognised."""
    slices: PositiveInt = 8
    """The most slices taken from each channel of a case. The SwinMR paper takes 100."""

    def definitions(self) -> dict[str, str]:
        return {
            "fid": (
                "The Fréchet distance between Gaussians fitted to the 2,048 pooled Inception v3 features of an arm's "
                f"slices and of the reference's. Each case gives up to {self.slices} slices, spread over those that "
                "hold anatomy, as 8-bit images that span the reference slice's range."
            ),
            "kid": (
                "The squared maximum mean discrepancy between the same features under the cubic kernel, estimated "
                "without bias from pairs of different subjects."
            ),
        }

    def forecast(self) -> list[str]:
        if not self.weights.startswith("hf://"):
            return [f"FID needs Inception v3 weights, which are read from {self.weights}."]
        return [f"FID needs the weights {self.weights} (about 100 MB), which are downloaded once from the hub."]

    def check(self, channels: Sequence[str]) -> None:
        _ = self.network

    @cached_property
    def network(self) -> Weights:
        try:
            weights = open_inception(self.weights)
        except InputError as error:
            raise InputError(f"FID needs Inception v3, and {error.cause}", _OFFLINE, error.where) from None
        weights.module.to(default_device())
        return weights

    def describe_network(self) -> str:
        """A sentence for the report."""
        origin = (
            "They are laid out as pytorch-fid's TensorFlow weights."
            if self.network.module.tensorflow
            else "They are not the TensorFlow weights of pytorch-fid, so values cannot be compared with published "
            "ones, such as the SwinMR paper's."
        )
        name, sha256 = self.network.name, self.network.sha256
        return f"The feature network is Inception v3 with weights from {name} (SHA-256 {sha256[:16]}). {origin}"

    def features(self, evidence: Evidence) -> dict[str, Array]:
        """By channel, float16 with axes (slice, feature). The reference decides the slices and their windows."""
        features = {}
        for name in evidence.image.channels:
            image, reference = evidence.image[name].T, evidence.reference[name].T
            chosen = filled_slices(reference, self.slices)
            low, span = (each(reference[chosen], axis=(1, 2), keepdims=True) for each in (np.min, np.ptp))
            if not (span.size and span.all()):
                raise InputError(f"the reference's channel {name} is blank", "Check the reference.")
            grey = np.round(255 * np.clip((image[chosen] - low) / span, 0, 1)) / 255
            features[name] = predict(self.network.module, torch.as_tensor(grey)[:, None], "fp32").half().numpy()
        return features
