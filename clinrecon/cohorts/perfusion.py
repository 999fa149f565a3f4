"""The cases of a cardiac SPECT study or training: phantoms, projections or images."""

from clinrecon.cohorts import open_cohort
from clinrecon.cohorts.kinds import Cohort
from clinrecon.cohorts.projections import as_projections, projection_files
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.torso import Simulation, torso_cohort
from clinrecon.core.errors import InputError
from clinrecon.spect.acquisition import Camera


def perfusion_cohort(
    settings: CohortSettings, simulation: Simulation, camera: Camera, *, seed: int, training: bool = False
) -> Cohort:
    """List the cases. ``training`` draws phantoms from the seeds that no study uses."""
    if settings.path:
        layout = projection_files(camera.scanner, besides=camera.matrix_file)
        return as_projections(open_cohort(settings, seed=seed, otherwise=layout), camera.scanner)
    if camera.matrix_file:
        cause = "phantoms are scanned with the scanner's geometry, which your own matrix need not match"
        raise InputError(cause, "Give your own projections as the cohort, or remove `matrix`.")
    return torso_cohort(settings, simulation, camera.scanner, seed=seed, training=training)
