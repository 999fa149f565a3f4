# Pre-training with the TIP-Net paper's loss, critic and optimiser, for a GPU. The paper gives no rate, batch or length.
format_version: 1
network: {type: dual_cnn3d, preset: paper}
task:
  type: fewview
  simulation: {defects: {extent: [3, 35], severity: [0.1, 0.9]}}
phantoms: 258
validation: 0.03
steps: 25000
batch: 2
optimiser: {method: adam, rate: 1.0e-4}
