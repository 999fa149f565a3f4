# Noise in undersampled k-space: the SwinMR paper's section 3.6, in both of its readings. NL follows equation 27 as
# written. The authors' code, which gave the paper's figures, adds about 17 times less power at the same nominal level.
# The networks are small stand-ins, not retrained for each level. For patients: clinrecon run mri_noise --data DIR
format_version: 1
name: mri_noise
modality: mri
seed: 0

cohort: {source: phantom, cases: 6, contrast: t1, shape: [256, 256, 4]}

conditions:                                   # the paper simulates no phase: add `phase: none` to follow it
  NL20: {mask: gaussian1d, fraction: 0.30, noise: 0.20}
  NL30: {mask: gaussian1d, fraction: 0.30, noise: 0.30}
  NL50: {mask: gaussian1d, fraction: 0.30, noise: 0.50}
  NL70: {mask: gaussian1d, fraction: 0.30, noise: 0.70}
  NL80: {mask: gaussian1d, fraction: 0.30, noise: 0.80}
  code20: {mask: gaussian1d, fraction: 0.30, noise: 0.20, noise_model: swinmr_code}
  code30: {mask: gaussian1d, fraction: 0.30, noise: 0.30, noise_model: swinmr_code}
  code50: {mask: gaussian1d, fraction: 0.30, noise: 0.50, noise_model: swinmr_code}
  code70: {mask: gaussian1d, fraction: 0.30, noise: 0.70, noise_model: swinmr_code}
  code80: {mask: gaussian1d, fraction: 0.30, noise: 0.80, noise_model: swinmr_code}

methods:
  zero_filled: {type: zero_filled}
  dagan: {type: dagan}
  swinmr: {type: swinmr}
  cascade: {type: cascade}                    # not in the paper

# fid downloads Inception v3 (100 MB) once.
measures: [psnr, ssim, fid]

analysis: {focus: psnr}
