"""The cohort of torso phantoms, balanced by diagnosis and sex."""

from functools import cache, partial
from itertools import count

from pydantic import PositiveInt

from clinrecon.cohorts import phantom_name, phantom_seed
from clinrecon.cohorts.kinds import Cohort, chosen_channels
from clinrecon.cohorts.projections import ProjectionCase, ProjectionData
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest
from clinrecon.spect.phantom import TorsoSettings, subject_sex, torso_phantom
from clinrecon.spect.scanner import Scanner
from clinrecon.spect.simulate import AcquisitionSettings, simulate
from clinrecon.spect.truth import Sex, State

DEFAULT_SUBJECTS = 24
"""The fewest that give each sex the six normal hearts that leave-one-out limits need."""
REGIONS = ("LV", "RV", "cavity", "defect")


class Simulation(AcquisitionSettings):
    """The phantoms of a SPECT study and their scans. Every second subject has a defect."""

    defects: TorsoSettings = TorsoSettings()
    """The range of the defects' extent, severity and territory."""
    sex: Sex | None = None
    """Simulate only women or only men. By default they alternate in pairs, and normal limits need twice the cases."""
    rest: bool = False
    """Whether each subject has a rest scan as well as a stress scan."""
    angles: PositiveInt | None = None
    """How many of the scanner's angles the whole scan has. By default, all."""


def torso_cohort(
    settings: CohortSettings, simulation: Simulation, scanner: Scanner, *, seed: int, training: bool = False
) -> Cohort:
    """List ``settings.cases`` subjects without drawing one. The first stay the same when more are asked for."""
    if settings.shape or settings.slice_mm:
        raise InputError("a torso phantom lies on the scanner's grid", "Remove cohort.shape and cohort.slice_mm.")
    chosen_channels(settings, ["image"])
    angles, subjects = scanner.angle_count(simulation.angles), settings.cases or DEFAULT_SUBJECTS
    states: tuple[State, ...] = ("stress", "rest") if simulation.rest else ("stress",)
    scan = [simulation.model_dump(exclude={"sex", "rest", "angles"}), angles, scanner.digest]
    cases = []
    for number in range(1, subjects + 1):
        subject, defect = phantom_name(number, training=training), number % 2 == 0
        sex = simulation.sex or ("male", "female")[(number - 1) // 2 % 2]
        seeds = (phantom_seed(seed, number, attempt, training=training) for attempt in count())
        own = next(each for each in seeds if subject_sex(each) == sex)
        cases += [
            ProjectionCase(
                f"{subject}_{state}" if simulation.rest else subject,
                subject,
                partial(_load, own, defect, state, simulation, scanner, settings.use_labels),
                regions=REGIONS if settings.use_labels else (),
                recipe=digest("torso", own, defect, state, scan),
                attributes={"diagnosis": "defect" if defect else "normal", "sex": sex, "state": state},
                simulated=True,
            )
            for state in states
        ]
    return Cohort(tuple(cases), _describe(subjects, simulation, scanner.name, angles), (), __name__)


def _load(
    seed: int, defect: bool, state: State, simulation: Simulation, scanner: Scanner, labelled: bool
) -> ProjectionData:
    # The phantom is drawn again for its scan, since its fine grid is too large to hold for a whole batch.
    draw = partial(torso_phantom, seed, scanner.grid, simulation.defects, defect=defect, state=state)
    truth = draw().truth
    scan = cache(lambda: simulate(draw(), scanner, simulation, angles=simulation.angles))
    return ProjectionData(truth.activity, truth.regions if labelled else None, projections=scan, truth=truth)


def _describe(subjects: int, simulation: Simulation, scanner: str, angles: int) -> str:
    defects = simulation.defects
    rest = " At rest a defect is unchanged, half as severe or gone." if simulation.rest else ""
    return (
        f"The cohort is {subjects} simulated {simulation.sex or 'male and female'} torsos, each scanned at stress"
        f"{' and at rest' if simulation.rest else ''}. Of these, {subjects // 2} have one perfusion defect of "
        f"{defects.extent[0]:g} to {defects.extent[1]:g} %LV, whose core loses {defects.severity[0]:.0%} to "
        f"{defects.severity[1]:.0%} of its uptake.{rest} Projections of the {scanner} scanner model at {angles} "
        f"angle{'s' * (angles > 1)} were traced on a finer grid than the reconstruction's, with attenuation, "
        f"{simulation.scatter_fraction:.0%} scatter and Poisson noise. Each angle lasts as long as a one-angle scan "
        f"with {simulation.myocardial_counts:,.0f} myocardial counts, so more angles also bring more counts."
    )
