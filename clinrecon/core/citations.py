"""Citations that several stages give, spelt once so that a report lists each once."""

SWINMR = "Huang J et al. Swin transformer for fast MRI. Neurocomputing 2022;493:281."
TIPNET = (
    "Xie H et al. Transformer-based dual-domain network for few-view dedicated cardiac SPECT image "
    "reconstructions. MICCAI 2023."
)
