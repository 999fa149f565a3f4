"""One training loop for every family of networks, driven by YAML recipes."""
