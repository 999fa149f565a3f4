# The recipe of the bundled piddgan-small. The four baselines share their conditions, steps and pixels per step.
format_version: 1
network: {type: piddgan, preset: small}
task:
  type: adversarial
  crop: [48, 224]
  loss_coils: 4
  conditions:
    - {mask: gaussian1d, fraction: 0.30, weight: 4, masks: 256}
    - {mask: gaussian1d, fraction: 0.30, weight: 3, masks: 256, phase: none}
    - {mask: gaussian1d, fraction: 0.10, weight: 2}
    - {mask: gaussian1d, fraction: 0.10, weight: 2, phase: none}
    - {mask: gaussian1d, fraction: 0.50, weight: 2}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.3, noise: 0.05}
    - {mask: random, fraction: 0.25, weight: 0.4}
    - {mask: gaussian2d, fraction: 0.30, weight: 0.4}
    - {mask: radial, fraction: 0.10, weight: 0.3, masks: 8}
    - {mask: spiral, fraction: 0.10, weight: 0.3, masks: 8}
phantoms: 8
phantom_share: 0.1
steps: 1200
batch: 4
optimiser: {method: muon, rate: 3e-3, weight_decay: 0.02, schedule: linear}
validations: 2
store_as: float16
