# SwinMR at the paper's size and schedule, for a GPU. The perceptual and multi-coil loss terms are left out.
# For one weights file per contrast, as in the paper, add --set task.channels=[flair].
format_version: 1
network: {type: swinmr, preset: paper}
task:
  type: reconstruction
  crop: [96, 96]
  conditions:
    - {mask: gaussian1d, fraction: 0.30, phase: none}
seed: 42
steps: 100000
batch: 8
optimiser: {method: adam, rate: 2e-4, schedule: halving, average: 0.999}
validations: 20
