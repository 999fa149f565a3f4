"""What each modality adds to a protocol: its conditions and its reference arm."""
