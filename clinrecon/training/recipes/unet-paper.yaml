# The U-Net at the SwinMR paper's size, for a GPU: piddgan-paper without discriminators or coils.
format_version: 1
network: {type: unet, preset: paper}
task:
  type: adversarial
  crop: [256, 256]
  perceptual: 0.0025
  vgg: hf://timm/vgg16.tv_in1k
  conditions:
    - {mask: gaussian1d, fraction: 0.30, phase: none}
steps: 20000
batch: 12
optimiser: {method: adam, rate: 1e-4, beta1: 0.5, schedule: halving}
validations: 20
