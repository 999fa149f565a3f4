# Can a network turn a stationary scan into the four-angle image? The design of the TIP-Net paper's study, on phantoms
# whose truth is known. For your own four-angle projections: clinrecon run tipnet_cardiac --data path/to/counts
format_version: 1
name: tipnet_cardiac
modality: spect
seed: 0

cohort: {source: phantom, cases: 32}          # half are normal; none was seen in training
simulation:
  defects: {extent: [4, 25], severity: [0.15, 0.7]}   # some are mild enough to be missed

reference: {iterations: 50}                   # MLEM of all four angles

conditions:
  one_angle: {angles: 1}

methods:
  mlem: {type: mlem, iterations: 50}
  tuned_mlem: {type: tuned_mlem}              # the best post-filter on 8 other phantoms
  cnn3d: {type: cnn3d, weights: cnn3d-small}
  dual_cnn3d: {type: dual_cnn3d, weights: dual_cnn3d-small}
  sstrans3d: {type: sstrans3d, weights: sstrans3d-small}
  tipnet: {type: tipnet, weights: tipnet-small}
  pnet: {type: tipnet, weights: tipnet-small, output: pnet}
  truth: {type: truth}                        # the phantom's own activity; left out for patients
  # The paper's test: fine-tune on all your subjects but one, and test on that one.
  # tuned: {type: tipnet, weights: tipnet-small, train: {folds: leave_one_out, set: {steps: 300, optimiser.rate: 3.0e-4}}}

measures: [ssim, psnr, heart_psnr, rmse, mbp, mbp_deviation, mbp_error, fwhm_mm, net_fwhm_mm, net_fwhm_mm_error,
           defect_size, defect_size_error, defect_extent, defect_extent_error]

analysis:
  # Set the margin on clinical grounds before the first run: the report discloses any later change.
  # This one is an example. Defect size has no better direction, so the test is for equivalence.
  primary: {condition: one_angle, method: tipnet, against: reference, metric: defect_size, target: LV, margin: 1}
  contrasts:
    - {method: tipnet, against: mlem}
  subgroups: [diagnosis]
