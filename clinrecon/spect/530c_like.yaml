# A 19-pinhole cardiac camera like the GE Discovery NM 530c. The vendor's geometry is not public:
# the counts of pinholes, pixels and voxels and the 5-degree steps are published; the rest are plausible values.
format_version: 1
name: 530c-like
grid:
  shape: [70, 70, 50]
  voxel_mm: 4
support:
  radius_mm: 140
  anterior_mm: 108
  clearance_mm: 44
  rim_mm: 16
detector:
  pixels: 32
  pitch_mm: 2.46
angles_deg: [0, 5, 10, 15]
rotation_centre_mm: [0, 0]
pinholes:
  # Upper row, looking down
  - {azimuth_deg: -45, elevation_deg: 27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 0, elevation_deg: 27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 45, elevation_deg: 27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 90, elevation_deg: 27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 135, elevation_deg: 27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  # Central row, from RAO 45 to LPO 45
  - {azimuth_deg: -45, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: -22.5, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 0, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 22.5, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 45, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 67.5, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 90, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 112.5, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 135, elevation_deg: 0, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  # Lower row, looking up
  - {azimuth_deg: -45, elevation_deg: -27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 0, elevation_deg: -27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 45, elevation_deg: -27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 90, elevation_deg: -27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
  - {azimuth_deg: 135, elevation_deg: -27, distance_mm: 150, focal_mm: 50, diameter_mm: 5.1}
