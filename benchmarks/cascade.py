"""cascade-small on one 256x256 slice, against the authors' paper-size SwinMR."""

import torch
from authors import authors_swinmr
from timing import compare

from clinrecon import networks
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.phantom import brain_phantom
from clinrecon.networks.inference import has_bf16
from clinrecon.networks.refinement import from_kspace

peer, ours = authors_swinmr(256), networks.load("cascade-small")
acquired = Undersampling(mask="gaussian1d", fraction=0.3).acquire(brain_phantom(0, shape=(256, 256, 3))[0])
batch = torch.tensor(acquired.image.slices[3:, 1:2] / acquired.image.slices[3, 1].max())

print(f"{torch.get_num_threads()} threads; bfloat16 in hardware: {has_bf16(batch.device)}")
with torch.inference_mode():
    compare("One slice", lambda: peer(batch), lambda: from_kspace(ours, acquired.kspace[3, 1:2], acquired.mask))
