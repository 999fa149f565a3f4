import subprocess

import h5py
import numpy as np
import pytest
import torch

from clinrecon.core.errors import InputError
from clinrecon.io.kspace import holds_kspace, read_kspace
from clinrecon.mri.masks import MASKS, make_mask
from clinrecon.mri.measured import as_acquisition, fully_sampled
from tests.io.raw_files import SECRET, coil_images, load_cfl, rss, save_cfl, save_h5, save_mrd, transform, xml


def read(path):
    assert holds_kspace(path)
    (raw,) = read_kspace(path)
    return as_acquisition(raw, path)


def run(folder, *commands):
    for command in commands:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


def assert_image(scan, expected):
    assert scan.image.slices[0].shape == expected.shape
    assert np.allclose(scan.image.slices[0], expected, atol=1e-4 * expected.max())


def assert_refused(path, message):
    with pytest.raises(InputError, match=message) as caught:
        read(path) if holds_kspace(path) else read_kspace(path)
    assert path.stem in caught.value.where
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("coils", "recon", "size"), [(4, (24, 32), (24, 32)), (1, (25, 31), (25, 31)), (2, (44, 44), (40, 40))]
)
def test_fastmri_is_cropped_as_its_targets_are(tmp_path, coils, recon, size):
    kspace = transform(coil_images(coils=coils))
    kspace[..., :3] = kspace[..., -3:] = 0
    images = np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(kspace, (2, 3)), norm="ortho"), (2, 3))
    header = xml((48, 34, 1), (*recon, 1), pixel=(0.5, 0.7, 4))
    scan = read(save_h5(tmp_path / "a.h5", kspace=kspace.squeeze(), ismrmrd_header=header))
    top, left = (48 - size[0]) // 2, (40 - size[1]) // 2
    assert_image(scan, rss(images)[:, top : top + size[0], left : left + size[1]])
    assert fully_sampled(scan.mask)
    assert scan.mask.shape == (size[0], 40)
    assert np.allclose(scan.image.spacing, (0.7, 0.5, 4))


@pytest.mark.parametrize("coils", [1, 3])
def test_hdf5_with_real_and_imaginary_parts_last_is_not_taken_for_calgary(tmp_path, coils):
    kspace = transform(images := coil_images(coils=coils)).squeeze()
    assert_image(read(save_h5(tmp_path / "a.h5", kspace=np.stack([kspace.real, kspace.imag], -1))), rss(images))


def test_an_image_stored_as_hdf5_kspace_is_refused(tmp_path):
    assert_refused(save_h5(tmp_path / "scan.h5", kspace=coil_images()), "looks like an image")


def test_a_fastmri_test_file_keeps_its_mask(tmp_path):
    mask = make_mask("equispaced", (48, 40), 0.4)[0]
    header = xml((48, 40, 1), (24, 24, 1))
    scan = read(save_h5(tmp_path / "a.h5", kspace=transform(coil_images()) * mask, mask=mask, ismrmrd_header=header))
    assert (scan.mask.numpy() == mask).all()
    assert not fully_sampled(scan.mask)


@pytest.mark.parametrize(("columns", "centred"), [(40, True), (39, True), (40, False)])
def test_calgary_gives_the_plain_inverse_transform(tmp_path, columns, centred):
    images = coil_images(columns=columns)
    kspace = np.fft.fft2(images)
    if centred:
        kspace = np.fft.fftshift(kspace, (2, 3))
        kspace[..., 34:] = 0
    stored = np.stack([kspace.real, kspace.imag], 2).reshape(2, 8, 48, columns).transpose(0, 2, 3, 1)
    scan = read(save_h5(tmp_path / "a.h5", kspace=stored.astype("f4")))
    assert_image(scan, rss(np.fft.ifft2(kspace)))
    assert fully_sampled(scan.mask)
    assert scan.mask[0].sum() == (34 if centred else 40)


def test_ismrmrd_from_its_own_tools_matches_their_reconstruction(tmp_path):
    run(tmp_path, "ismrmrd_generate_cartesian_shepp_logan -m 48 -c 4 -C -o a.h5")
    scan = read(tmp_path / "a.h5")
    run(tmp_path, "ismrmrd_generate_cartesian_shepp_logan -m 48 -c 4 -n 0 -o b.h5", "ismrmrd_recon_cartesian_2d b.h5")
    with h5py.File(tmp_path / "b.h5") as file:
        theirs = file["dataset/cpp/data"][0, 0].swapaxes(1, 2)
    clean = read(tmp_path / "b.h5")
    assert_image(clean, theirs * clean.image.data.max() / theirs.max())
    assert np.corrcoef(scan.image.slices.ravel(), theirs.ravel())[0, 1] > 0.97
    assert fully_sampled(scan.mask)
    assert np.allclose(scan.image.spacing, (6.25, 6.25, 6))


def test_accelerated_ismrmrd_repetitions_stay_apart_with_their_calibration_lines(tmp_path):
    run(tmp_path, "ismrmrd_generate_cartesian_shepp_logan -m 48 -c 4 -a 2 -w 12 -o a.h5")
    scans = [as_acquisition(raw, tmp_path) for raw in read_kspace(tmp_path / "a.h5")]
    assert len(scans) == 2
    for offset, scan in enumerate(scans):
        assert scan.mask[0].tolist() == [line % 2 == offset or 18 <= line < 30 for line in range(48)]


SAGITTAL = {"read_dir": (0, 0, 1), "phase_dir": (0, 1, 0), "slice_dir": (-1, 0, 0)}


def test_ismrmrd_slices_averages_partial_fourier_and_geometry(tmp_path):
    kspace = transform(coil_images(slices=3, coils=2, rows=16, columns=12))
    kspace[:, :, :3] = kspace[..., :2] = 0
    limits = "<encodingLimits><kspace_encoding_step_1><center>4</center></kspace_encoding_step_1></encodingLimits>"
    readouts = [
        (
            kspace[place, :, 3:, line + 2] + error,
            {"slice": number, "kspace_encode_step_1": line, "average": average},
            {"center_sample": 5, "position": (10 - 5 * place, 20, 30), **SAGITTAL},
        )
        for number, place in enumerate((0, 2, 1))
        for line in range(10)
        for average, error in enumerate((1, -1))
    ]
    scan = read(save_mrd(tmp_path / "a.mrd", xml((16, 12, 1), (16, 12, 1), pixel=(2, 3, 4), more=limits), readouts))
    assert np.allclose(scan.kspace[0], kspace, atol=1e-5)
    assert fully_sampled(scan.mask)
    assert np.allclose(scan.affine @ (6, 8, 0, 1), (-10, -20, 30, 1))
    assert np.allclose(scan.affine @ (7, 9, 2, 1), (0, -23, 32, 1))


def test_a_3d_ismrmrd_scan_is_cut_across_its_readout(tmp_path):
    images = coil_images(slices=8, coils=2, rows=10, columns=6)
    kspace, fields = transform(images, (0, 2, 3)), {"center_sample": 4, "position": (1, 2, 3), **SAGITTAL}
    readouts = [
        (kspace[:, :, y, z].T, {"kspace_encode_step_1": y, "kspace_encode_step_2": z}, fields)
        for y, z in np.ndindex(10, 6)
    ]
    scan = read(save_mrd(tmp_path / "a.h5", xml((8, 10, 6), (4, 10, 6), pixel=(2, 3, 4)), readouts))
    assert_image(scan, rss(images)[2:6])
    assert np.allclose(scan.affine @ (3, 5, 2, 1), (-1, -2, 3, 1))
    assert np.allclose(scan.image.spacing, (4, 3, 2))


@pytest.mark.parametrize(
    ("header", "fields", "message"),
    [
        (xml((8, 8, 1), (8, 8, 1), trajectory="radial"), {}, "not Cartesian"),
        (xml((60000, 60000, 1), (8, 8, 1)), {}, "MiB of data in a file of"),
        (xml((4, 8, 1), (4, 8, 1)), {}, "length of a readout"),
        (xml((8, 4, 1), (8, 4, 1)), {}, "outside the header's"),
        (xml((8, 8, 1), (8, 8, 1)), {"flags": 1 << 21}, "reversed"),
        (xml((8, 8, 1), (8, 8, 1)), {"flags": 1 << 18}, "no imaging readouts"),
        (f"<{SECRET}", {}, "not HDF5 in a known layout"),
    ],
)
def test_unsupported_ismrmrd_is_refused(tmp_path, header, fields, message):
    readouts = [(np.ones((1, 8)), {"kspace_encode_step_1": line}, fields) for line in range(8)]
    assert_refused(save_mrd(tmp_path / "scan.h5", header, readouts), message)


@pytest.mark.parametrize(
    "making",
    [
        ["bart phantom -k -s4 -x32 k"],
        ["bart phantom -k -s2 -x32 a", "bart flip 2 a b", "bart join 13 a b k"],
        ["bart phantom -k -3 -s2 -x16 k"],
    ],
)
def test_cfl_from_bart_matches_its_root_sum_of_squares(tmp_path, making):
    run(tmp_path, *making, "bart fft -u -i 7 k coils", "bart rss 8 coils image")
    image = np.abs(load_cfl(tmp_path / "image.cfl"))
    scan = read(tmp_path / "k.cfl")
    assert_image(scan, image if "-3" in making[0] else np.moveaxis(np.atleast_3d(image), 2, 0))
    assert fully_sampled(scan.mask)


def test_cfl_that_is_not_cartesian_kspace_is_refused(tmp_path):
    run(tmp_path, "bart phantom -s4 -x32 image", "bart traj -r -x32 -y20 t", "bart phantom -k -s2 -t t radial")
    assert_refused(tmp_path / "image.cfl", "looks like an image")
    assert_refused(tmp_path / "radial.cfl", "radial spokes")
    assert_refused(save_cfl(tmp_path / "stack.cfl", transform(coil_images(slices=5)).transpose(2, 3, 0, 1)), "slices")
    (tmp_path / "image.hdr").write_text("# Dimensions\n999 999 999\n")
    assert_refused(tmp_path / "image.cfl", "the header describes")
    (tmp_path / "image.hdr").unlink()
    assert_refused(tmp_path / "image.cfl", "header is missing")


def test_npy_layouts(tmp_path):
    images = coil_images()
    kspace, path = transform(images), tmp_path / "scan.npy"
    for stored, expected in [
        (kspace, rss(images)),
        (np.stack([kspace.real, kspace.imag], -1), rss(images)),
        (kspace[0].astype(">c16"), rss(images)[:1]),
        (np.asfortranarray(kspace[0, 0]), np.abs(images[:1, 0])),
    ]:
        np.save(path, stored)
        assert_image(read(path), expected)
    for stored, message in [
        (kspace[:, 0], "coils or slices"),
        (kspace[0].transpose(1, 2, 0), "does not end in rows"),
        (np.fft.ifftshift(kspace, (2, 3)), "not in the middle"),
        (kspace * np.nan, "NaN"),
        (kspace * 1e25, "largest k-space sample"),
        (kspace.astype("c16") * 1e200, "infinite"),
        (kspace * 0, "only zeros"),
        (kspace * (np.arange(40) % 2 == np.arange(2)[:, None, None, None]), "different points"),
        (np.array([{}]), "not a NumPy array"),
    ]:
        np.save(path, stored)
        assert_refused(path, message)


def test_hdf5_that_claims_an_absurd_or_foreign_array_is_refused(tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("kspace", (10**4, 32, 10**3, 10**3), "c8", chunks=(1, 1, 10, 10))
    assert_refused(tmp_path / "huge.h5", "MiB of data in a file of")
    other = save_h5(tmp_path / "other.h5", kspace=transform(coil_images()))
    assert_refused(save_h5(tmp_path / "link.h5", kspace=h5py.ExternalLink(other, "kspace")), "other files")


@pytest.mark.parametrize("name", list(MASKS))
@pytest.mark.parametrize("fraction", [0.1, 0.5, 0.9])
def test_no_mask_passes_for_full_sampling(name, fraction):
    assert not fully_sampled(torch.tensor(make_mask(name, (96, 96), fraction)))


def test_rounding_error_is_not_a_sample_and_a_smooth_fade_is(tmp_path):
    mask, path = make_mask("gaussian1d", (48, 40), 0.4), tmp_path / "scan.npy"
    np.save(path, np.fft.fft2(np.fft.ifft2(transform(coil_images()) * mask)))
    assert np.array_equal(read(path).mask, mask)
    np.save(path, np.exp(-(np.hypot(*np.ogrid[-24:24, -20:20]) ** 2) / 20) + 0j)
    assert read(path).mask.all()


def test_elliptical_scanning_is_full_sampling_and_a_small_centre_is_not():
    radius = np.hypot(*np.ogrid[-32:32, -32:32])
    assert fully_sampled(torch.tensor(radius < 32))
    assert not fully_sampled(torch.tensor(radius < 15))
