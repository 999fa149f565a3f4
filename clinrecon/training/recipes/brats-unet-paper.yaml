# The tumour network at its authors' size and settings, for a GPU: 100 epochs over the slices of 228 patients.
format_version: 1
network: {type: brats_unet, preset: paper}
task:
  type: segmentation
  channels: [flair, t1, t1ce, t2]
validation: 0.2
steps: 205200
batch: 16
optimiser: {method: sgd, rate: 8e-3}
validations: 100
domain: skull_stripped
