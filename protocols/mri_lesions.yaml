# Does it erase lesions? Small lesions are added before acquisition, and each method's result is compared with its
# result without them. PSNR cannot see this failure. For patients: clinrecon run mri_lesions --data DIR
format_version: 1
name: mri_lesions
modality: mri
seed: 0

cohort: {source: phantom, cases: 8, contrast: flair, shape: [240, 240, 12]}

conditions:
  G1D30: {mask: gaussian1d, fraction: 0.30}
  G1D10: {mask: gaussian1d, fraction: 0.10}

methods:
  zero_filled: {type: zero_filled}
  l1_wavelet: {type: l1_wavelet}
  swinmr: {type: swinmr}
  cascade: {type: cascade}
  # mine: {type: python, callable: my_module:reconstruct}

measures:
  - inserted_lesions: {diameters_mm: [2, 3, 5, 8], contrast: 0.3, count: 8}
  - psnr
  - ssim

analysis:
  # Does a 3 mm lesion keep at least 80% of its contrast? Set the size and margin on clinical grounds first.
  primary: {condition: G1D30, method: cascade, metric: lesion_contrast, target: 3mm, margin: 20}
