# Deep ADMM-Net at the SwinMR paper's size, on whole slices. Adam stands in for its L-BFGS.
format_version: 1
network: {type: admm_net, preset: paper}
task:
  type: unrolled
  loss: relative
  conditions:
    - {mask: gaussian1d, fraction: 0.30, phase: none}
steps: 10000
batch: 8
optimiser: {method: adam, rate: 2e-3, schedule: linear}
validations: 20
