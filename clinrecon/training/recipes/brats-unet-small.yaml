# The recipe of the bundled brats-unet-small.
format_version: 1
network: {type: brats_unet, preset: small}
task:
  type: segmentation
  channels: [flair, t1, t1ce, t2]
  crop: [128, 112]
  tumour_share: 0.7
  augmentation: 1
  dice: regions
phantoms: 24
phantom_share: 0.1
steps: 9000
batch: 8
optimiser: {method: muon, rate: 3e-3, weight_decay: 0.05, schedule: linear, average: 0.995}
compile: true
store_as: float16
domain: skull_stripped
