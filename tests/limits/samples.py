"""A small sound file for each parser, and the call that reads it."""

import json
from functools import cache, partial

import nibabel as nib
import numpy as np
import openpyxl
import pydicom
import torch
import yaml
from PIL import Image
from scipy import sparse
from scipy.io import savemat

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.io.images import read_image
from clinrecon.io.kspace import holds_kspace, patient_key, read_kspace
from clinrecon.io.nm_attributes import nm_attributes
from clinrecon.io.nm_writer import write_nm
from clinrecon.io.tables import read_table, to_numbers
from clinrecon.mri.masks.files import read_mask
from clinrecon.mri.measured import as_acquisition
from clinrecon.networks.swinmr import SwinMRSize
from clinrecon.networks.weights import ModelCard, open_weights, save_weights
from clinrecon.spect.matrix import read_matrix
from clinrecon.spect.projections import Projections, read_projections, write_projections
from clinrecon.spect.scanner import Scanner, load_scanner
from clinrecon.study.protocol import load_protocol
from tests.io import builders
from tests.io.raw_files import coil_images, save_cfl, save_h5, save_mrd, transform, xml

SCANNER = {
    "format_version": 1,
    "name": "tiny",
    "grid": {"shape": [4, 4, 3], "voxel_mm": 8},
    "support": {"radius_mm": 40, "anterior_mm": 40, "clearance_mm": 10},
    "detector": {"pixels": 3, "pitch_mm": 4},
    "pinholes": [{"azimuth_deg": 0, "elevation_deg": 0, "distance_mm": 99, "focal_mm": 50, "diameter_mm": 5}],
    "angles_deg": [0, 10],
}
PROTOCOL = """\
name: tiny
modality: mri
seed: 0
cohort: {source: phantom, cases: 2, shape: [32, 32, 4]}
conditions:
  R2: &half {mask: gaussian1d, fraction: 0.5, noise: 1e-3}
  R2c: {<<: *half, coils: 4}
methods:
  zero_filled: {type: zero_filled}
  tv: {type: tv, iterations: 5}
measures: [psnr, ssim]
analysis:
  primary: {condition: R2, method: tv, against: zero_filled, metric: psnr, margin: 0.5}
"""
ROWS = [["subject", "image", "age"], ["P1", "a.nii", "61,5"], ["P 2", "b;c.nii", "1.234,5"], ["007", "c.nii", "NA"]]
NETWORK = SwinMRSize(width=4, depths=(1,), heads=1, window=2)
VOXELS = builders.voxels(shape=(4, 5, 3))
KSPACE = transform(coil_images(slices=1, coils=2, rows=12, columns=10))
MASK = np.tile(np.abs(np.arange(16) - 8) < 4, (6, 1)).astype("u1")


@cache
def scanner():
    return Scanner.model_validate(SCANNER)


def raw(path):
    holds_kspace(path)
    patient_key(path)
    return [as_acquisition(volume, path).image for volume in read_kspace(path)]


def table(path):
    frame = read_table(path, expect=["subject"])
    return to_numbers(frame, frame.columns[-1])


def cohort(path):
    path.write_bytes(path.read_bytes().translate(None, b"/\\~").replace(b"..", b""))  # No mutant may leave the folder.
    return open_cohort(CohortSettings(path=path if path.suffix == ".csv" else path.parent), seed=0).cases[0].load()


def nuclear(path):
    return nm_attributes(path), read_image(path)


def overridden(path):
    return load_protocol(yaml.safe_load(PROTOCOL), overrides=path.read_text(errors="replace").splitlines())


def _text(text):
    return lambda path: path.write_text(text)


def _dicom(path, *, enhanced):
    builders.dicom(path.parent, VOXELS, enhanced=enhanced)[0].rename(path)


def _deflated(path):
    write_nm(path, builders.volume(VOXELS))
    dataset = pydicom.dcmread(path)
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path)


def _run_lengths(path):
    _dicom(path, enhanced=True)
    dataset = pydicom.dcmread(path)
    dataset.compress(pydicom.uid.RLELossless)
    dataset.save_as(path)


def _ismrmrd(path):
    axes = {"center_sample": 6, "read_dir": (1, 0, 0), "phase_dir": (0, 1, 0), "slice_dir": (0, 0, 1)}
    lines = [(KSPACE[0, :, :, line], {"kspace_encode_step_1": line}, axes) for line in range(10)]
    save_mrd(path, xml((12, 10, 1), (8, 10, 1)), lines)


def _workbook(path):
    book = openpyxl.Workbook()
    for row in [*ROWS[:1], ["P1", "a.nii", 61.5], [7, None, 60]]:
        book.active.append(row)
    book.save(path)


def _manifest(path):
    builders.nifti(path.with_name("a.nii"), VOXELS)
    builders.nifti(path.with_name("seg.nii"), (VOXELS > 2000).astype("u1"))
    path.write_text('subject,case,image,labels,age\nP1,one,a.nii,seg.nii,"61,5"\nP1,two,a.nii,seg.nii,NA\n')


def _decathlon(path):
    builders.nifti(path.parent / "imagesTr/a.nii", VOXELS)
    builders.nifti(path.parent / "labelsTr/a.nii", (VOXELS > 2000).astype("u1"))
    path.write_text(json.dumps({"modality": {"0": "T2"}, "labels": {"0": "background", "1": "liver"}}))


def _authors(path):
    renames = {"groups.0.layers": "layers.0.residual_group.blocks", "groups": "layers", "mlp.linear": "mlp.fc"}
    state = NETWORK.build().state_dict()
    for ours, theirs in (renames | {"norm_first": "patch_embed.norm"}).items():
        state = {key.replace(ours, theirs): tensor for key, tensor in state.items()}
    torch.save(state, path)


def _weights(path):
    save_weights(path, NETWORK.build().state_dict(), ModelCard(architecture=NETWORK), torch.float16)


def _matrix(path):
    sparse.save_npz(path, sparse.csr_array(np.eye(18, 48, dtype="f4")))


_HEADER = xml((12, 10, 1), (8, 10, 1))
_CALGARY = np.ascontiguousarray(KSPACE.transpose(0, 2, 3, 1)).view("f4")
SAMPLES = {
    "image.nii": (lambda path: builders.nifti(path, VOXELS), read_image),
    "nifti2.nii": (lambda path: nib.save(nib.Nifti2Image(VOXELS, np.eye(4)), path), read_image),
    "image.nii.gz": (lambda path: builders.nifti(path, VOXELS), read_image),
    "classic.dcm": (partial(_dicom, enhanced=False), lambda path: read_image(path.parent)),
    "enhanced.dcm": (partial(_dicom, enhanced=True), read_image),
    "nm.dcm": (lambda path: write_nm(path, builders.volume(VOXELS / 7), attributes={"position": "prone"}), nuclear),
    "deflated.dcm": (_deflated, nuclear),
    "rle.dcm": (_run_lengths, read_image),
    "image.h5": (partial(save_h5, reconstruction=VOXELS, ismrmrd_header=_HEADER), read_image),
    "fastmri.h5": (partial(save_h5, kspace=KSPACE, mask=np.ones(10), ismrmrd_header=_HEADER), raw),
    "calgary.h5": (partial(save_h5, kspace=_CALGARY), raw),
    "scan.mrd": (_ismrmrd, raw),
    "scan.hdr": (
        lambda path: save_cfl(path.with_suffix(".cfl"), KSPACE.transpose(2, 3, 0, 1)),
        lambda path: raw(path.with_suffix(".cfl")),
    ),
    "scan.npy": (lambda path: np.save(path, KSPACE), raw),
    "mask.npy": (lambda path: np.save(path, MASK), read_mask),
    "mask.png": (lambda path: Image.fromarray(255 * MASK).save(path), read_mask),
    "mask.mat": (lambda path: savemat(path, {"mask": MASK}, do_compression=True), read_mask),
    "counts.npz": (
        lambda path: write_projections(path, Projections(np.ones((2, 1, 3, 3), "f4"), scanner().digest)),
        lambda path: read_projections(path, scanner()),
    ),
    "matrix.npz": (_matrix, lambda path: read_matrix(path, scanner())),
    "table.csv": (_text("sep=|\nA title\n" + "".join("|".join(row) + "\r\n" for row in ROWS)), table),
    "table.xlsx": (_workbook, table),
    "manifest.csv": (_manifest, cohort),
    "dataset.json": (_decathlon, cohort),
    "protocol.yaml": (_text(PROTOCOL), lambda path: load_protocol(path).open_cohort()),
    "overrides.txt": (_text("cohort.cases=3\nmethods.tv={type: tv}\nconditions.R2.noise=null\n"), overridden),
    "scanner.yaml": (_text(yaml.safe_dump(SCANNER)), load_scanner),
    "weights.safetensors": (_weights, open_weights),
    "authors.pth": (_authors, open_weights),
}


def write(name, folder):
    SAMPLES[name][0](folder / name)
    return folder / name


def read(path):
    return SAMPLES[path.name][1](path)
