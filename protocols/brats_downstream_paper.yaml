# brats_downstream under the SwinMR paper's own conventions, for comparison with its Tables 4 to 6:
# k-space without phase, the authors' per-slice PSNR and SSIM, and their Mann-Whitney test beside the paired one.
# For their masks, replace each mask and fraction with a mask_file from github.com/ayanglab/SwinMR.
format_version: 1
name: brats_downstream_paper
modality: mri
seed: 0
banner: "Replica of the SwinMR paper's conventions, which flatter every method. The networks are small stand-ins."

cohort: {source: phantom, cases: 8}

conditions:
  G1D10: {mask: gaussian1d, fraction: 0.10, phase: none}
  G1D30: {mask: gaussian1d, fraction: 0.30, phase: none}

methods:
  zero_filled: {type: zero_filled}
  swinmr: {type: swinmr, weights: swinmr-small}

segmenter: {weights: brats-unet-small}

# fid downloads Inception v3 (100 MB) once.
measures: [psnr_paper, ssim_paper, fid, psnr, ssim, dice, iou]

analysis:
  primary: {condition: G1D30, method: swinmr, against: reference, metric: dice, target: WT, margin: 0.02, threshold: 0.90}
  replicate: mann_whitney
