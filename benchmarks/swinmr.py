"""Paper-size SwinMR on one 256x256 slice, against the authors' implementation with the same weights.

The peer is spandrel's SwinIR, which is the authors' network: pip install --no-deps spandrel==0.4.2 einops
"""

import sys
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from timing import compare

from clinrecon import networks
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.phantom import brain_phantom
from clinrecon.networks.inference import has_bf16

# spandrel's own __init__ imports torchvision, which the network does not need.
sys.modules["spandrel"] = module_from_spec(find_spec("spandrel"))
from spandrel.architectures.SwinIR import SwinIR  # noqa: E402

torch.manual_seed(0)
sizes = {"embed_dim": 180, "depths": [6] * 6, "num_heads": [6] * 6, "window_size": 8, "mlp_ratio": 2}
peer = SwinIR(img_size=256, in_chans=1, upscale=1, upsampler="", **sizes).eval()
with TemporaryDirectory() as folder:
    torch.save(peer.state_dict(), Path(folder, "authors.pth"))
    ours = networks.load(Path(folder, "authors.pth"))

image = Undersampling(mask="gaussian1d", fraction=0.3).acquire(brain_phantom(0, shape=(256, 256, 3))[0]).image
batch = torch.tensor(image.slices[3:, 1:2] / image.slices[3, 1].max())
results = {}

print(f"{torch.get_num_threads()} threads; bfloat16 in hardware: {has_bf16(batch.device)}")
for precision in ("fp32", "auto"):
    with torch.inference_mode():
        compare(
            f"SwinMR, {precision}",
            lambda: results.update(peer=peer(batch)),
            lambda precision=precision: results.update(ours=networks.predict(ours, batch, precision)),
        )
    error = (results["ours"] - results["peer"]).square().mean()
    print(f"  agreement with the peer: {10 * (results['peer'].square().max() / error).log10():.0f} dB")
