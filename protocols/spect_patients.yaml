# Perfusion measures for a cohort of reconstructed scans, and what another reconstruction does to them.
# It runs on phantoms as it is. For patients: clinrecon run spect_patients --data path/to/scans
format_version: 1
name: spect_patients
modality: spect
seed: 0

cohort: {source: phantom, cases: 14}          # or {path: DIR} of NM DICOM or NIfTI files, or {path: manifest.csv}
simulation: {sex: male, rest: true, angles: 1}    # only for phantoms

# A manifest pairs stress with rest, and its diagnoses give normal limits, AUC and the normalcy rate.
# NM files state their own state, position and sex; a column overrules them.
#   case,       subject, image,                state,  sex,    diagnosis
#   p01_stress, p01,     scans/p01_stress.dcm, stress, female, normal
#   p01_rest,   p01,     scans/p01_rest.dcm,   rest,   female, normal
#   p02_stress, p02,     scans/p02_stress.dcm, stress, male,   defect

conditions:
  acquired: {}                                # the images as they are; the cohort's own is the reference arm

# These networks were trained on simulation alone, so on patients the report gives their measures and no verdict.
methods:
  cnn3d: {type: cnn3d, weights: cnn3d-small}
  dual_cnn3d: {type: dual_cnn3d, weights: dual_cnn3d-small}
  sstrans3d: {type: sstrans3d, weights: sstrans3d-small}
  # Another reconstruction of the same scans, as vendor/<case>.dcm or .nii.gz, on any intensity scale:
  # vendor: {type: precomputed, path: vendor}

# perfusion:
#   limits: normals.json                      # from `clinrecon normals`, in place of the cohort's normal cases
#   overrides:
#     p02_stress: {apex: [-42, 51, -20], base: [6, -3, 9]}

measures: [mbp, fwhm_mm, defect_size, defect_extent, low_uptake_extent, tpd, sss, srs, sds, summed_score, segment_score]

# Set the margin on clinical grounds before the first run: the report discloses any later change.
# analysis:
#   primary: {method: vendor, metric: defect_size, target: LV, stratum: stress supine, margin: 2}
