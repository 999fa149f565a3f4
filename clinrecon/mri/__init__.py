"""MRI physics: Fourier transforms, sampling masks, phase, noise and the brain phantom."""
