"""Exported DICOM in other people's software."""

import json
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import nibabel as nib
import numpy as np
import pytest

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.mr_writer import write_mr
from clinrecon.reader_study.workstation import dicom_path
from tests.reader_study.exported import AFFINE, program, shared_export


@pytest.fixture(params=["mri", "spect"])
def made(request, tmp_path_factory):
    return shared_export(tmp_path_factory, request.param)


def study(made, item):
    return made.out / item.reader / dicom_path(item)


def converted(folder, out):
    subprocess.run(
        [program("dcm2niix"), "-b", "n", "-f", "converted", "-o", out, folder], check=True, capture_output=True
    )
    return nib.as_closest_canonical(nib.load(out / "converted.nii"))


def test_dciodvfy_and_dcentvfy_find_no_error(made):
    files = sorted(study(made, made.key.items[-1]).rglob("*.dcm"))
    for command in (
        [program("dcentvfy"), *files],
        *([program("dciodvfy"), file] for file in files[:: len(files) // 2 + 1]),
    ):
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0
        # The body part is unknown, and so is whether it has a side.
        assert [line for line in done.stderr.splitlines() if " - " in line and "<Laterality>" not in line] == []


def test_dcm2niix_recovers_the_voxels_and_the_orientation(made, tmp_path):
    name = next(item.name for item in made.key.items if not item.practice)
    source = made.run.arm(name, "", "reference") / f"{made.run.read_record().channels[0]}.nii.gz"
    original = nib.as_closest_canonical(nib.load(source))
    image = converted(study(made, made.item(name, "reference")) / "series_1", tmp_path)
    np.testing.assert_allclose(image.affine, original.affine, atol=0.01)
    before, after = original.get_fdata(), image.get_fdata()
    np.testing.assert_allclose(after, before * (before * after).sum() / (before**2).sum(), atol=0.6)


@pytest.mark.parametrize("axes", [[0, 1, 2, 3], [1, 2, 0, 3], [2, 0, 1, 3], [1, 0, 2, 3]])
def test_an_mr_series_keeps_any_values_in_any_plane(tmp_path, axes):
    volume = Volume(np.random.default_rng(0).normal(0, 1e-4, (1, 7, 6, 5)).astype(np.float32), AFFINE[:, axes])
    write_mr(tmp_path / "series", volume)
    image, original = converted(tmp_path / "series", tmp_path), nib.Nifti1Image(volume.data[0], volume.affine)
    np.testing.assert_allclose(image.affine, nib.as_closest_canonical(original).affine, atol=0.01)
    np.testing.assert_allclose(image.get_fdata(), nib.as_closest_canonical(original).get_fdata(), atol=1e-8)
    with pytest.raises(InputError, match="not an empty folder"):
        write_mr(tmp_path / "series", volume)


@pytest.fixture
def orthanc(tmp_path):
    """A function that asks a new Orthanc, which answers to loopback alone and has no DICOM port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"HttpPort": port, "RemoteAccessAllowed": False, "DicomServerEnabled": False, "SyncStorageArea": False}
    settings |= dict.fromkeys(("StorageDirectory", "IndexDirectory"), str(tmp_path / "store"))
    (tmp_path / "orthanc.json").write_text(json.dumps(settings))

    def ask(path, body=None):
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("POST" if body else "GET", path, body)
            return json.load(connection.getresponse())

    with subprocess.Popen([program("Orthanc"), tmp_path / "orthanc.json"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("Orthanc has started" in line for line in server.stderr)
            yield ask
        finally:
            server.kill()


def test_orthanc_files_each_item_as_a_patient_of_its_own(orthanc, tmp_path_factory):
    expected = {}
    for made in (shared_export(tmp_path_factory, modality) for modality in ("mri", "spect")):
        for item in (made.key.items[0], made.key.items[-1]):
            expected[item.code] = len(list(study(made, item).iterdir()))
            for file in study(made, item).rglob("*.dcm"):
                assert orthanc("/instances", file.read_bytes())["Status"] == "Success"
    studies = orthanc("/studies?expand")
    assert {each["PatientMainDicomTags"]["PatientID"]: len(each["Series"]) for each in studies} == expected
