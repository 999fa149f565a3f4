# The recipe of the bundled cascade-small: one network for all contrasts, masks, coils and noise levels.
format_version: 1
network: {type: cascade, preset: small}
task:
  type: unrolled
  crops: [[32, 256], [32, 240], [40, 192]]
  square: 88
  varied: 0.25
  rough: 0.2
  conditions:
    - {mask: gaussian1d, fraction: 0.30, weight: 12, masks: 256}
    - {mask: gaussian1d, fraction: 0.30, weight: 8, masks: 256, phase: none}
    - {mask: gaussian1d, fraction: 0.10, weight: 5, masks: 256}
    - {mask: gaussian1d, fraction: 0.10, weight: 6, masks: 256, phase: none}
    - {mask: gaussian1d, fraction: 0.20, weight: 3}
    - {mask: gaussian1d, fraction: 0.50, weight: 1.5}
    - {mask: gaussian1d, fraction: 0.50, weight: 0.7, phase: none}
    - {mask: gaussian1d, fraction: 0.85, weight: 0.4}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.8, noise: 0.004}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.8, noise: 0.03}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.6, noise: 0.2}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.4, noise: 0.6}
    - {mask: gaussian1d, fraction: 0.30, weight: 0.4, noise: 0.4, noise_model: swinmr_code, phase: none}
    - {mask: gaussian1d, fraction: 0.15, weight: 0.3, noise: 0.02}
    - {mask: gaussian1d, fraction: 0.60, weight: 0.3, noise: 0.02}
    - {mask: equispaced, fraction: 0.25, weight: 1}
    - {mask: equispaced, fraction: 0.40, weight: 0.4}
    - {mask: random, fraction: 0.25, weight: 1}
    - {mask: gaussian2d, fraction: 0.30, weight: 0.8}
    - {mask: gaussian2d, fraction: 0.10, weight: 0.6}
    - {mask: gaussian2d, fraction: 0.20, weight: 0.3, noise: 0.02}
    - {mask: poisson, fraction: 0.15, weight: 0.8, masks: 16}
    - {mask: radial, fraction: 0.12, weight: 0.7, masks: 16}
    - {mask: radial, fraction: 0.30, weight: 0.4, masks: 16, phase: none}
    - {mask: spiral, fraction: 0.12, weight: 0.7, masks: 16}
    - {mask: spiral, fraction: 0.30, weight: 0.4, masks: 16, phase: none}
    - {mask: gaussian1d, fraction: 0.20, weight: 0.5, coils: 4}
    - {mask: equispaced, fraction: 0.25, weight: 0.4, coils: 4, noise: 0.002}
    - {mask: poisson, fraction: 0.12, weight: 0.4, coils: 4, masks: 16, noise: 0.01}
phantoms: 8
phantom_share: 0.05
steps: 16000
batch: 4
optimiser: {method: muon, rate: 2e-3, weight_decay: 0.02, schedule: linear}
validations: 20
store_as: float16
