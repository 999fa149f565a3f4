"""An examiner's work on one case. Each result is taken from the store if its key is there, and else computed."""

from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest, file_digest
from clinrecon.study.arm import ArmWork
from clinrecon.study.examiner import Examiner, Findings


class Examination:
    """Locates on the reference arm when it is made, and raises ``InputError`` if that fails."""

    def __init__(self, examiner: Examiner, reference: ArmWork) -> None:
        self._examiner, self._context, store = examiner, reference.context, reference.store
        self._reference, case = reference, reference.arm.case
        self._key = digest("located", reference.image_key, examiner.identity(case))
        if (located := store.get(self._key)) is None:
            image, data = reference.aligned.image, reference.scan.data
            try:
                with self._context.timed("locate"):
                    located = {"found": examiner.locate(case, image, data)}
            except InputError as error:
                located = {"refused": [error.cause, error.fix]}
            store.put(self._key, located)
        if "refused" in located:
            raise InputError(*located["refused"])
        self._geometry, facts = located["found"]
        self.findings = Findings(case, facts)

        folder, key = self._context.directory.case(case.name), digest("written", self._key)
        paths = [folder / name for name in examiner.files]
        if store.get(key) != [path.is_file() and file_digest(path) for path in paths]:
            with self._context.timed("save"):
                examiner.write(self._geometry, reference.aligned.image, folder)
            store.put(key, [file_digest(path) for path in paths])

    def read(self, work: ArmWork) -> None:
        """Add an arm to the findings. Its image is read on its own grid, so that no interpolation blurs it."""
        key = digest("read", self._key, work.image_key)
        if (summary := work.store.get(key)) is None:
            with self._context.timed("measure"):
                summary = self._examiner.read(self._geometry, work.aligned, self._reference.aligned.image, work.method)
            work.store.put(key, summary)
        self.findings.arms[work.arm.condition, work.arm.method] = summary
