# SwinMR at the paper's size and schedule, for a GPU. This is its PI variant; --set task.loss_coils=1 gives nPI.
# For one weights file per contrast, as in the paper, add --set task.channels=[flair].
format_version: 1
network: {type: swinmr, preset: paper}
task:
  type: reconstruction
  crop: [96, 96]
  loss_coils: 12
  perceptual: 0.0025
  vgg: hf://timm/vgg19.tv_in1k
  conditions:
    - {mask: gaussian1d, fraction: 0.30, phase: none}
seed: 42
steps: 100000
batch: 8
optimiser: {method: adam, rate: 2e-4, schedule: halving, average: 0.999}
validations: 20
