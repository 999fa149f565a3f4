# The recipe of the bundled swinmr-small: one network for all contrasts and masks, with and without phase.
format_version: 1
network: {type: swinmr, preset: small}
task:
  type: reconstruction
  crop: [48, 224]
  frequency: 0.2
  conditions:
    - {mask: gaussian1d, fraction: 0.30, weight: 4, masks: 256}
    - {mask: gaussian1d, fraction: 0.30, weight: 4, masks: 256, phase: none}
    - {mask: gaussian1d, fraction: 0.10, weight: 2}
    - {mask: gaussian1d, fraction: 0.10, weight: 2, phase: none}
    - {mask: gaussian1d, fraction: 0.20}
    - {mask: gaussian1d, fraction: 0.50}
    - {mask: gaussian1d, fraction: 0.50, weight: 0.5, phase: none}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.3, noise: 0.05}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.2, noise: 0.3}
    - {mask: equispaced, fraction: 0.25, weight: 0.3}
    - {mask: random, fraction: 0.25, weight: 0.3}
    - {mask: gaussian2d, fraction: 0.30, weight: 0.3}
    - {mask: poisson, fraction: 0.20, weight: 0.3, masks: 4}
    - {mask: radial, fraction: 0.10, weight: 0.3, masks: 16}
    - {mask: spiral, fraction: 0.10, weight: 0.3, masks: 16}
phantoms: 16
phantom_share: 0.1
steps: 18000
batch: 4
optimiser: {method: muon, rate: 2.5e-3, weight_decay: 0.02, schedule: linear}
store_as: float16
