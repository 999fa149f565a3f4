# Every method under one mask, with its size, operations and time: Table 1 of the SwinMR paper (section 3.4).
# The networks are small stand-ins. For patients: clinrecon run mri_benchmark --data DIR
format_version: 1
name: mri_benchmark
modality: mri
seed: 0

cohort: {source: phantom, cases: 8, contrast: t1, shape: [256, 256, 8]}

conditions:
  G1D30: {mask: gaussian1d, fraction: 0.30}   # the paper simulates no phase: add `phase: none` to follow it

methods:
  zero_filled: {type: zero_filled}
  l1_wavelet: {type: l1_wavelet}              # not in the paper
  admm_net: {type: admm_net}
  unet: {type: unet}
  dagan: {type: dagan}
  piddgan: {type: piddgan}
  swinmr: {type: swinmr}
  cascade: {type: cascade}                    # not in the paper
  # sense: {type: sense}                      # for raw data, or with `coils: 12` in the condition

# fid downloads Inception v3 (100 MB) once.
measures: [psnr, ssim, psnr_paper, ssim_paper, fid, cost]

analysis: {focus: psnr}
