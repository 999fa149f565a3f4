# The recipe of the bundled dual-cnn3d-small. The four cardiac networks differ in `network` alone.
format_version: 1
network: {type: dual_cnn3d, preset: small}
task:
  type: fewview
  simulation: {defects: {extent: [3, 35], severity: [0.1, 0.9]}}
  slices: 16
  regional: 3
  critic: {widths: [8, 16, 32], strides: [2, 2, 2], hidden: 64, updates: 1}
phantoms: 258
validation: 0.03
steps: 2500
batch: 1
optimiser: {method: muon, rate: 2.0e-3, schedule: linear}
validations: 2
store_as: float16
