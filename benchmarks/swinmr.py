"""Paper-size SwinMR on one 256x256 slice, against the authors' implementation with the same weights."""

import torch
from authors import as_ours, authors_swinmr
from timing import compare

from clinrecon import networks
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.phantom import brain_phantom
from clinrecon.networks.inference import has_bf16

peer = authors_swinmr(256)
ours = as_ours(peer)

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
