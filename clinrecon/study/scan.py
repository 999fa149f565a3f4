"""One case's data and acquisitions, loaded only if something needs them."""

from dataclasses import dataclass, field
from functools import cached_property

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.identity import case_digest
from clinrecon.core.errors import InputError
from clinrecon.core.files import Stamps, first_changed, stamps
from clinrecon.core.hashing import code_digest, derive_seed, digest
from clinrecon.networks import domains, fingerprint
from clinrecon.study.context import Context
from clinrecon.study.faults import REPEAT
from clinrecon.study.parts import Acquired


@dataclass(frozen=True)
class Screening:
    """Why a case must be left out, if it must, and the networks' domains that it lies outside."""

    excluded: str = ""
    outside: tuple[str, ...] = ()


@dataclass
class Scan:
    """A case during a run. It holds one condition's acquisition at a time."""

    context: Context
    case: Case
    _acquired: dict[str, Acquired] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._stamps = stamps(self.case.files)

    def require_unchanged(self, others: Stamps) -> None:
        """Call this after reading files, so that no result is stored under the digest of their earlier content."""
        self.context.require_unchanged()
        if path := first_changed(self._stamps | others):
            raise InputError("a file changed while its case was being computed", REPEAT, path)

    @cached_property
    def digest(self) -> str:
        return case_digest(self.case)

    @cached_property
    def key(self) -> str:
        return digest(self.digest, code_digest(self.context.plan.cohort.module), self.context.environment)

    @cached_property
    def seed(self) -> int:
        return derive_seed(self.context.plan.protocol.seed, self.case.name)

    @cached_property
    def data(self) -> CaseData:
        with self.context.timed("load"):
            data = self.case.load()
        self.require_unchanged({})
        return data

    def acquire(self, condition: str) -> Acquired:
        if condition not in self._acquired:
            self._acquired.clear()
            with self.context.timed("acquire"):
                self._acquired[condition] = self.context.plan.protocol.acquire(self.data, condition, self.seed)
        return self._acquired[condition]

    def achieved(self, condition: str) -> float | None:
        """The sampling fraction, if the condition has just been simulated."""
        return self._acquired[condition].sampling_fraction if condition in self._acquired else None

    def screen(self) -> Screening:
        """Hold a patient against each network's training cases and domain, and a phantom against its phantoms."""
        networks = [each for part in self.context.plan.parts for each in part.networks_for(self.case)]
        cards = [(each.name, each.card) for each in networks if each.card]
        if self.case.simulated:
            return Screening(_among([name for name, card in cards if self.digest in card.phantoms]))
        asked = sorted({card.domain for _, card in cards if card.domain in domains.DOMAINS})
        key = digest("screening", self.key, bool(cards), asked, code_digest(domains.__name__, fingerprint.__name__))
        if (facts := self.context.store.get(key)) is None:
            image = self.acquire("").image if cards else self.data.image
            with self.context.timed("screen"):
                facts = {
                    "fingerprints": fingerprint.fingerprints(image) if cards else [],
                    "outside": [domain for domain in asked if domains.DOMAINS[domain][0](image)],
                }
            self.context.store.put(key, facts)
        seen_by = [name for name, card in cards if card.has_seen(facts["fingerprints"])]
        return Screening(_among(seen_by), tuple(facts["outside"]))


def _among(networks: list[str]) -> str:
    return f"It is among the training cases of {' and '.join(dict.fromkeys(networks))}." if networks else ""
