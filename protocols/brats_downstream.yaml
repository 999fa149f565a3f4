# Does the tumour segmentation survive undersampling? The question of the SwinMR paper's section 3.9.
# It runs on phantoms as it is. For patients: clinrecon run brats_downstream --data path/to/BraTS
format_version: 1
name: brats_downstream
modality: mri
seed: 0

cohort: {source: phantom, cases: 8}           # or {path: DIR}

conditions:
  G1D10: {mask: gaussian1d, fraction: 0.10}   # or {mask_file: FILE}
  G1D30: {mask: gaussian1d, fraction: 0.30}

methods:
  zero_filled: {type: zero_filled}
  swinmr: {type: swinmr, weights: swinmr-small}
  cascade: {type: cascade, weights: cascade-small}
  # mine: {type: precomputed, path: DIR}      # DIR/<condition>/<case>.nii.gz
  # mine: {type: python, callable: my_module:reconstruct}

segmenter: {weights: brats-unet-small}

measures: [psnr, ssim, rmse, nmse, dice, iou, hd95, nsd, volume_ml]

analysis:
  # Set the margin on clinical grounds before the first run: the report discloses any later change.
  # The threshold applies only to a cohort without labels, to the agreement with the reference arm's segmentation.
  primary: {condition: G1D30, method: swinmr, against: reference, metric: dice, target: WT, margin: 0.02, threshold: 0.90}
