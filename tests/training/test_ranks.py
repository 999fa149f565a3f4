"""Training on two processes, which talk over loopback."""

import os
import subprocess
import sys

import numpy as np
import torch

import clinrecon
from clinrecon.networks.weights import read_tensors

RECIPE = [
    "phantoms=2",
    "validation=0",
    "network={type: cnn3d, preset: small, blocks: 1, filters: 4, growth: 4}",
    "task={type: fewview, scanner: SCANNER, slices: 4, reference: {iterations: 2}, "
    "critic: {widths: [2], strides: [2], hidden: 4, updates: 1}}",
    "optimiser={method: sgd, rate: 0.05}",
    "critic={method: sgd, rate: 1.0e-6}",
    "precision=fp32",
    "store_as=float32",
    "batch=2",
]


def test_two_processes_make_the_updates_of_one(coarse_scanner_file, tmp_path):
    changes = [each.replace("SCANNER", str(coarse_scanner_file)) for each in RECIPE]
    for name, steps in (("early", 1), ("one", 4)):
        clinrecon.train("cnn3d-small", out=tmp_path / f"{name}.safetensors", overrides=[*changes, f"steps={steps}"])
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    command = ["clinrecon", "train", "cnn3d-small", f"--out={tmp_path}/two.safetensors", "--set=steps=4"]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            *launcher,
            "--local-addr=127.0.0.1",
            "-m",
            *command,
            *(f"--set={each}" for each in changes),
        ],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout.count("Weights:")) == (0, 1), done.stderr
    early, one, two = (read_tensors(tmp_path / f"{name}.safetensors")[0] for name in ("early", "one", "two"))
    assert np.max([(early[key] - one[key]).abs().max() for key in one]) > 1e-3
    torch.testing.assert_close(two, one, atol=1e-5, rtol=0)
