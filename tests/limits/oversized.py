"""Small files that claim, or inflate to, far more than the capped process could hold."""

import gzip
import json
import struct
import zlib
from functools import partial
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import h5py
import nibabel as nib
import numpy as np
import pydicom
import torch
import yaml
from PIL import Image
from safetensors.torch import save_file

from tests.io.raw_files import xml
from tests.limits.samples import NETWORK, PROTOCOL, SCANNER

ZEROS = bytes(2**24)


def text(content):
    return lambda path: path.write_text(content() if callable(content) else content)


def replaced(old, new):
    def change(path):
        content = path.read_bytes()
        assert old in content
        path.write_bytes(content.replace(old, new, 1))

    return change


def long_file(path):
    with path.open("ab") as stream:
        stream.truncate(2**31)


def nifti(shape, *, offset=544, padding=0):
    def write(path):
        header = nib.Nifti2Header()
        header.set_data_shape(shape)
        header["vox_offset"] = offset
        content = header.binaryblock + bytes(1000)
        path.write_bytes(gzip.compress(content) + gzip.compress(ZEROS) * padding if path.suffix == ".gz" else content)

    return write


def dicom(**elements):
    def change(path):
        dataset = pydicom.dcmread(path)
        dataset.update(elements)
        dataset.save_as(path)

    return change


def deflated_zeros(path):
    start = 144 + pydicom.dcmread(path).file_meta.FileMetaInformationGroupLength
    packer = zlib.compressobj(wbits=-15)
    path.write_bytes(path.read_bytes()[:start] + (packer.compress(ZEROS) + packer.flush(zlib.Z_FULL_FLUSH)) * 100)


def hdf5(name, shape, dtype, **options):
    def write(path):
        with h5py.File(path, "w") as file:
            file.create_dataset(name, shape, dtype, **options)

    return write


def mrd(header, coils=2):
    def change(path):
        with h5py.File(path, "r+") as file:
            file["dataset/xml"][0] = header
            readouts = file["dataset/data"][()]
            readouts["head"]["active_channels"] = coils
            file["dataset/data"][...] = readouts

    return change


def npy_header(shape, descr="<c8"):
    np.lib.format.write_array_header_1_0(stream := BytesIO(), {"descr": descr, "fortran_order": False, "shape": shape})
    return stream.getvalue()


def member(name, change, *, padding=0, method=ZIP_DEFLATED):
    """Rewrite one member of an archive, with ``padding`` pieces of zeros after it."""

    def write(path):
        with ZipFile(BytesIO(path.read_bytes())) as old, ZipFile(path, "w", method, compresslevel=4) as new:
            for each in old.namelist():
                with new.open(each, "w") as stream:
                    stream.write(change(old.read(each)) if each.endswith(name) else old.read(each))
                    stream.writelines([ZEROS] * padding * each.endswith(name))

    return write


def worksheet(rows):
    return member("sheet1.xml", lambda old: old.replace(b"</sheetData>", rows.encode() + b"</sheetData>"))


def npy_of(array):
    np.save(stream := BytesIO(), array)
    return stream.getvalue()


def matlab(path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content

    matrix = element(6, struct.pack("<II", 6, 0)) + element(5, struct.pack("<ii", 20000, 20000))
    matrix += element(1, b"a_mask__") + struct.pack("<II", 9, 8 * 20000**2)
    path.write_bytes(path.read_bytes()[:128] + element(14, matrix))


def card(**architecture):
    content = json.dumps({"format_version": 1, "architecture": architecture})
    return lambda path: save_file(NETWORK.build().state_dict(), path, {"clinrecon": content})


def tensor_header(path):
    header = json.dumps({"w": {"dtype": "F32", "shape": [10**10], "data_offsets": [0, 4 * 10**10]}}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header)


def scanner(**changes):
    return text(yaml.safe_dump(SCANNER | changes))


def aliases(form="[{}]"):
    return ", ".join(["&a0 {k: 1}", *(f"&a{n} {form.format(', '.join([f'*a{n - 1}'] * 10))}" for n in range(1, 10))])


ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
LAUGHS = f'<!DOCTYPE a [<!ENTITY e0 "{"x" * 100}">{ENTITIES}]><a>&e9;</a>'
HUGE, OVER = (10**3, 32, 10**3, 10**3), "over the limit"
IMPLAUSIBLE, DAMAGED, MISFIT = "MiB of data in a file of", "truncated", "do not fit"
FAR_CELLS = "".join(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in range(4, 4000))

CASES = {
    "NIfTI shape": ("image.nii", nifti((30000,) * 3), f"voxels in an image are {OVER}"),
    "NIfTI shape beyond 64 bits": ("image.nii", nifti((2**62,) * 4), OVER),
    "NIfTI without its voxels": ("image.nii.gz", nifti((1000,) * 3), DAMAGED),
    "NIfTI offset": ("image.nii.gz", nifti((2, 2, 2), offset=2**31, padding=130), OVER),
    "gzip past its voxels": ("image.nii.gz", nifti((2, 2, 2), padding=130), OVER),
    "gzip of a huge image": ("image.nii.gz", nifti((1024, 1024, 1025), padding=260), OVER),
    "DICOM shape": ("classic.dcm", dicom(Rows=65535, Columns=65535), OVER),
    "DICOM frames": ("enhanced.dcm", dicom(NumberOfFrames=2 * 10**9), OVER),
    "NM without its voxels": ("nm.dcm", dicom(Rows=16000, Columns=16000), IMPLAUSIBLE),
    "DICOM element length": ("nm.dcm", replaced(b"SQ\0\0\0\0\0\0", b"SQ\0\0\xf0\xff\xff\xff"), "is missing"),
    "deflated DICOM": ("deflated.dcm", deflated_zeros, IMPLAUSIBLE),
    "HDF5 image": ("image.h5", hdf5("reconstruction", HUGE[1:] * 2, "f4", chunks=True), IMPLAUSIBLE),
    "HDF5 chunk": ("image.h5", hdf5("reconstruction", (2, 2), "f4", chunks=(30000,) * 2, maxshape=(None,) * 2), "MiB"),
    "fastMRI": ("fastmri.h5", hdf5("kspace", HUGE, "c8", chunks=True), IMPLAUSIBLE),
    "Calgary-Campinas": ("calgary.h5", hdf5("kspace", HUGE, "f4", chunks=True), IMPLAUSIBLE),
    "ISMRMRD matrix": ("scan.mrd", mrd(xml((60000, 60000, 1), (8, 8, 1))), IMPLAUSIBLE),
    "ISMRMRD matrix without coils": ("scan.mrd", mrd(xml((60000, 60000, 1), (8, 8, 1)), coils=0), IMPLAUSIBLE),
    "XML entities": ("scan.mrd", mrd(LAUGHS), "known layout"),
    "cfl": ("scan.hdr", text("# Dimensions\n99999 99999 99999\n"), OVER),
    "npy k-space": ("scan.npy", lambda path: path.write_bytes(npy_header(HUGE)), DAMAGED),
    "npy header length": ("scan.npy", lambda path: path.write_bytes(b"\x93NUMPY\2\0\xf0\xff\xff\xff{"), DAMAGED),
    "npy mask": ("mask.npy", lambda path: path.write_bytes(npy_header((10**5, 10**5))), "cannot be read"),
    "PNG mask": ("mask.png", lambda path: Image.new("1", (12000, 12000)).save(path), OVER),
    "MATLAB mask": ("mask.mat", matlab, OVER),
    "npz shape": ("counts.npz", member("counts.npy", lambda _: npy_header(HUGE)), DAMAGED),
    "npz inflation": ("counts.npz", member("counts.npy", lambda _: npy_header((2**25,)), padding=17), IMPLAUSIBLE),
    "npz in bzip2": ("counts.npz", member("counts.npy", bytes, method=ZIP_BZIP2), DAMAGED),
    "matrix shape": ("matrix.npz", member("shape.npy", lambda _: npy_of([9 * 10**10, 48])), OVER),
    "table bytes": ("table.csv", long_file, f"bytes in a table are {OVER}"),
    "table rows": ("table.csv", text(lambda: "a,b\n" + "1\n" * 10_000_001), f"rows in a table are {OVER}"),
    "table columns": ("table.csv", text("subject" + ",a" * 30_000), f"columns in a table are {OVER}"),
    "ragged table": ("table.csv", text("subject" + ",a" * 19_000 + "\n1" * 6000), f"cells in a table are {OVER}"),
    "xlsx inflation": ("table.xlsx", member("sheet1.xml", bytes, padding=2), IMPLAUSIBLE),
    "xlsx far row": ("table.xlsx", worksheet('<row r="4000000000"><c><v>1</v></c></row>'), OVER),
    "xlsx far cells": ("table.xlsx", worksheet(FAR_CELLS), OVER),
    "JSON nesting": ("dataset.json", text("[" * 10**5), "does not list"),
    "YAML bytes": ("protocol.yaml", long_file, f"bytes of YAML are {OVER}"),
    "YAML nesting": ("protocol.yaml", text("a: " + "[" * 21 + "]" * 21), f"nesting are {OVER}"),
    "YAML endless nesting": ("protocol.yaml", text("a: " + "[" * 10**5), OVER),
    "YAML aliases": ("protocol.yaml", text(f"a: [{aliases()}]"), f"values in the expanded YAML are {OVER}"),
    "YAML merges": ("protocol.yaml", text(f"a: [{aliases('{{<<: [{}]}}')}]"), OVER),
    "YAML aliases in a key": ("protocol.yaml", text(f"? [{aliases()}]\n: 1"), "a key is a list"),
    "YAML long alias": ("protocol.yaml", text(f"a: [&a {'x' * 10**5}{', *a' * 100}]"), "characters in the expanded"),
    "--set aliases": ("overrides.txt", text(f"name=[{aliases()}]"), OVER),
    "--set nesting": ("overrides.txt", text("name=" + "{a: " * 10**4), OVER),
    "--set key": ("overrides.txt", text("a." * 10**4 + "a=1"), f"nesting are {OVER}"),
    "phantom voxels": ("protocol.yaml", text(PROTOCOL.replace("32, 32, 4", "999, 999, 999")), "voxels in a phantom"),
    "phantom side": ("overrides.txt", text("cohort.shape=[1, 1, 99999999]"), "along a side"),
    "phantom cases": ("overrides.txt", text("cohort.cases=1000000000"), "phantoms in a cohort"),
    "scanner grid": ("scanner.yaml", scanner(grid={"shape": [999] * 3, "voxel_mm": 1}), "voxels in a scanner's"),
    "scanner pixels": ("scanner.yaml", scanner(detector={"pixels": 10**6, "pitch_mm": 1}), "detector pixels"),
    "scanner views": ("scanner.yaml", scanner(angles_deg=[0] * 10_001), "pinholes times angles"),
    "safetensors shape": ("weights.safetensors", tensor_header, "damaged"),
    "card size": ("weights.safetensors", card(type="cascade", stages=10**9), OVER),
    "card width": ("weights.safetensors", card(type="swinmr", width=16380), MISFIT),
    "card depth": ("weights.safetensors", card(type="swinmr", width=1, heads=1, depths=[16000] * 9), MISFIT),
    "card grid": ("weights.safetensors", card(type="tipnet", pnet={"grid": [16000] * 3}), MISFIT),
    "checkpoint view": ("authors.pth", partial(torch.save, {"w": torch.zeros(1).expand(10**10)}), IMPLAUSIBLE),
    "checkpoint inflation": ("authors.pth", member("data.pkl", bytes, padding=17), IMPLAUSIBLE),
}
