"""Multi-pinhole cardiac SPECT: the scanner model, a torso phantom, simulation and reconstruction."""
