# SwinMR's patch size, width and loss terms: the paper's sections 3.7 and 3.8. Each arm changes one thing in `base`.
# The arms are trained here, by two-fold cross-validation on the study's own cases, and kept in the run's weights/.
# For patients: clinrecon run mri_ablation --data DIR
format_version: 1
name: mri_ablation
modality: mri
seed: 0
banner: "Each network is small and trained once, for 100 steps. Intervals do not cover the luck of training."

cohort: {source: phantom, cases: 8, contrast: t1, shape: [192, 256, 6]}

conditions:
  G1D30: {mask: gaussian1d, fraction: 0.30}

methods:
  base:                                       # patch 48, width 32, pixel and frequency terms, one coil (nPI)
    type: swinmr
    train:
      folds: 2
      set: &base
        steps: 100
        validations: 1
        network.width: 32
        task.crop: [48, 48]
        task.frequency: 0.1
        task.conditions: [{mask: gaussian1d, fraction: 0.30}]
        task.vgg: hf://timm/vgg16.tv_in1k     # 550 MB, for the perceptual term alone. The paper has vgg19.
  patch_32: {type: swinmr, train: {folds: 2, set: {<<: *base, task.crop: [32, 32]}}}
  patch_96: {type: swinmr, train: {folds: 2, set: {<<: *base, task.crop: [96, 96]}}}
  width_16: {type: swinmr, train: {folds: 2, set: {<<: *base, network.width: 16}}}
  width_64: {type: swinmr, train: {folds: 2, set: {<<: *base, network.width: 64}}}
  loss_P: {type: swinmr, train: {folds: 2, set: {<<: *base, task.frequency: 0}}}
  loss_PP: {type: swinmr, train: {folds: 2, set: {<<: *base, task.frequency: 0, task.perceptual: 0.0025}}}
  loss_PFP: {type: swinmr, train: {folds: 2, set: {<<: *base, task.perceptual: 0.0025}}}
  loss_PI: {type: swinmr, train: {folds: 2, set: {<<: *base, task.loss_coils: 12}}}
  zero_filled: {type: zero_filled}

# fid downloads Inception v3 (100 MB) once.
measures: [psnr, ssim, fid, cost]

analysis: {focus: psnr}
