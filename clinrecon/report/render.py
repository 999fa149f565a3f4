"""A report as one offline HTML file, and as a PDF."""

import json
import math
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import typst
from jinja2 import FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from clinrecon.core.errors import InputError
from clinrecon.core.files import bundled
from clinrecon.report.model import Browser, Report, Section, Table, Viewer


def template_folders(templates: Path | None) -> list[Path]:
    """Where templates are looked for, in order."""
    if templates and not templates.is_dir():
        raise InputError("there is no such folder of templates", "Check the path.", templates)
    return [*filter(None, [templates]), bundled("templates")]


def _plain(value: Any) -> Any:
    """A part of the model as JSON sees it, without the numbers that JSON lacks."""
    return {
        name: None if isinstance(item, float) and not math.isfinite(item) else item
        for name, item in vars(value).items()
    }


def to_html(report: Report, templates: Path | None = None) -> str:
    return "".join(html_parts(report, templates))


def html_parts(report: Report, templates: Path | None = None) -> Iterator[str]:
    """The page piece by piece. Files in ``templates`` take the place of the bundled ones of the same name."""
    environment = SandboxedEnvironment(
        loader=FileSystemLoader(template_folders(templates)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg_url"] = lambda svg: "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    environment.policies["json.dumps_kwargs"] = {"default": _plain, "separators": (",", ":"), "ensure_ascii": False}
    try:
        yield from environment.get_template("report.html").generate(report=report)
    except TemplateError as error:
        raise InputError(f"the HTML template is faulty ({error})", "Correct it.", templates or "") from None


def _for_paper(section: Section) -> Section:
    blocks = [block for block in section.blocks if not isinstance(block, Viewer | Browser)]
    return Section(section.title, [block for block in blocks if not (isinstance(block, Table) and block.folded)])


def to_pdf(report: Report, templates: Path | None = None) -> bytes:
    """The report without its interactive parts and folded tables. Typst reads it as JSON, so text stays text."""
    source = next(path for folder in template_folders(templates) if (path := folder / "report.typ").is_file())
    sections = [section for section in map(_for_paper, report.sections) if section.blocks]
    content = json.dumps(vars(report) | {"sections": sections}, default=_plain)
    fonts = [str(Path(matplotlib.get_data_path()) / "fonts" / "ttf")]
    try:
        return typst.compile(str(source), font_paths=fonts, sys_inputs={"report": content})
    except typst.TypstError as error:
        raise InputError(f"the PDF template is faulty ({error})", "Correct it.", source) from None
