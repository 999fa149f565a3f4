"""Paper-size SwinMR and cascade-small on one 256x256 slice, against the SwinMR authors' implementation."""

import torch
from authors import as_ours, authors_swinmr
from timing import race, show

from clinrecon import networks
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.phantom import brain_phantom
from clinrecon.networks.inference import has_bf16
from clinrecon.networks.refinement import from_kspace

peer = authors_swinmr(256)
ours, cascade = as_ours(peer), networks.load("cascade-small")
acquired = Undersampling(mask="gaussian1d", fraction=0.3).acquire(brain_phantom(0, shape=(256, 256, 3))[0])
batch = torch.tensor(acquired.image.slices[3:, 1:2] / acquired.image.slices[3, 1].max())
results = {}

print(f"{torch.get_num_threads()} threads; bfloat16 in hardware: {has_bf16(batch.device)}")
with torch.inference_mode():
    theirs, auto, exact = race(
        lambda: results.update(peer=peer(batch)),
        lambda: results.update(auto=networks.predict(ours, batch, "auto")),
        lambda: results.update(fp32=networks.predict(ours, batch, "fp32")),
        repeats=1,
    )
    for precision, mine in (("auto", auto), ("fp32", exact)):
        show(f"Paper-size SwinMR, {precision}", theirs, mine)
        error = (results[precision] - results["peer"]).square().mean() / results["peer"].abs().max().square()
        print(f"  agreement {-10 * error.log10():.0f} dB")
    (mine,) = race(lambda: from_kspace(cascade, acquired.kspace[3, 1:2], acquired.mask), repeats=9)
    show("cascade-small against the authors' SwinMR", theirs, mine)
