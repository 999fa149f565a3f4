# Does a stationary, one-angle scan give the perfusion measures of four angles? The question of the TIP-Net paper.
# It runs on phantoms as it is. For your own projections: clinrecon run spect_fewview --data path/to/counts
format_version: 1
name: spect_fewview
modality: spect
seed: 0

cohort: {source: phantom, cases: 32}          # half are normal; each sex needs six of those for its limits
# scanner: our_camera.yaml                    # by default, a model like the Discovery NM 530c
# matrix: matrix.npz                          # your own system matrix, for your own projections

simulation:
  myocardial_counts: 500000                   # in each angle, so four angles hold four times the counts
  defects: {extent: [5, 30], severity: [0.4, 0.9]}

reference: {iterations: 50}                   # MLEM of all four angles

conditions:
  one_angle: {angles: 1}
  half_dose: {angles: 1, fraction: 0.5}       # or half the time: each count is kept with this probability

methods:
  mlem: {type: mlem, iterations: 50}          # or with subsets: 4, post_filter: {type: butterworth}
  truth: {type: truth, conditions: [one_angle]}   # the phantom's own activity; left out for patients
  # mine: {type: python, callable: my_module:refine}

measures: [psnr, ssim, rmse, mbp, fwhm_mm, defect_size, defect_extent, low_uptake_extent, tpd, sss,
           mbp_error, fwhm_mm_error, defect_size_error, defect_extent_error]

analysis:
  # Set the margin on clinical grounds before the first run: the report discloses any later change.
  # This one is an example. Defect size has no better direction, so the test is for equivalence.
  primary: {condition: one_angle, method: mlem, against: reference, metric: defect_size, target: LV, margin: 1}
  subgroups: [diagnosis]
