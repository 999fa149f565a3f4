"""``clinrecon init``: a first protocol."""

import json
import re
from pathlib import Path

from clinrecon.core.document import find_document
from clinrecon.core.errors import InputError
from clinrecon.core.files import bundled, write_text


def write_starter(path: Path, template: str) -> None:
    """Copy a bundled protocol with its comments, named after the new file."""
    if path.exists():
        raise InputError("this already exists", "Give another file name.", path)
    text = find_document(template, bundled("protocols")).read_text(encoding="utf-8")
    name = json.dumps(path.stem, ensure_ascii=False)
    write_text(path, re.sub(r"^name: .*", lambda _: f"name: {name}", text, count=1, flags=re.MULTILINE))
