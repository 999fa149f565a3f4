"""Statistics over tables of measurements. The subject is always the unit."""
