"""Myocardial perfusion, in three steps that a study can apply apart.

1. ``locate.locate`` finds the ventricle on one image of a case.
2. ``uptake.sample_uptake`` reads any image of that case with that geometry.
3. ``scores.score`` compares a polar map with the limits that ``limits.build_limits`` made.

Positions are RAS+ millimetres throughout, so voxel size, axis order and reorientation do not matter.
"""
