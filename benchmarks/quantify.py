"""Seconds to quantify a scan: ``python benchmarks/quantify.py FOLDER_OF_SCANS``.

No open package quantifies perfusion automatically, so only reading has a peer.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import SimpleITK as sitk
from timing import compare

from clinrecon.io.images import read_image
from clinrecon.io.nm import read_nm
from clinrecon.measures.cardiac.locate import locate
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.study.quantify import quantify

paths = sorted(Path(sys.argv[1]).iterdir())
dicom = [path for path in paths if path.suffix == ".dcm"] * 20
compare(
    f"Read {len(dicom)} NM files (SimpleITK)",
    lambda: [sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in dicom],
    lambda: [read_nm(path) for path in dicom],
)

start = perf_counter()
for image in map(read_image, paths):
    sample_uptake(image, locate(image)).values()
print(f"Read, locate and measure: {(perf_counter() - start) / len(paths):.2f} s a scan")

with TemporaryDirectory() as out:
    start = perf_counter()
    quantify(paths, out=out)
    print(f"With masks, figures, HTML and PDF: {(perf_counter() - start) / len(paths):.2f} s a scan")
