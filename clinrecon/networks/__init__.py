"""Architectures, their weights, and the inference path that studies use."""

from clinrecon.networks.inference import predict
from clinrecon.networks.weights import load

__all__ = ["load", "predict"]
