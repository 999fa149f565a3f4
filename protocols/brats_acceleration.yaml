# How fast can we scan? For each method, the highest acceleration at which the whole-tumour Dice stays non-inferior.
# Fractions are tested from the mildest on, and testing stops at the first that fails.
format_version: 1
name: brats_acceleration
modality: mri
seed: 0

cohort: {source: phantom, cases: 8}

conditions:
  G1D50: {mask: gaussian1d, fraction: 0.50}
  G1D30: {mask: gaussian1d, fraction: 0.30}
  G1D20: {mask: gaussian1d, fraction: 0.20}
  G1D15: {mask: gaussian1d, fraction: 0.15}
  G1D10: {mask: gaussian1d, fraction: 0.10}

methods:
  zero_filled: {type: zero_filled}
  swinmr: {type: swinmr, weights: swinmr-small}

segmenter: {weights: brats-unet-small}

measures: [psnr, ssim, dice, hd95, volume_ml]

analysis:
  primary: {metric: dice, target: WT, margin: 0.02, threshold: 0.90}
  sweep: true
