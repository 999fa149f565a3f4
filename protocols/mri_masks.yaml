# The five sampling patterns of the SwinMR paper's section 3.5. It trains a network for each; here one serves all.
# The networks are small stand-ins. For patients: clinrecon run mri_masks --data DIR
format_version: 1
name: mri_masks
modality: mri
seed: 0

cohort: {source: phantom, cases: 8, contrast: t1, shape: [256, 256, 6]}

conditions:                                   # the paper simulates no phase: add `phase: none` to follow it
  G1D10: {mask: gaussian1d, fraction: 0.10}
  G1D30: {mask: gaussian1d, fraction: 0.30}
  G1D50: {mask: gaussian1d, fraction: 0.50}
  R10: {mask: radial, fraction: 0.10}
  S10: {mask: spiral, fraction: 0.10}

methods:
  zero_filled: {type: zero_filled}
  dagan: {type: dagan}
  swinmr: {type: swinmr}
  cascade: {type: cascade}                    # not in the paper

# fid downloads Inception v3 (100 MB) once.
measures: [psnr, ssim, fid]

analysis: {focus: psnr}
