"""What another library writes, our parsers read back; and the limits are the documented ones."""

import csv
import gzip
import json
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image
from scipy.io import savemat

from clinrecon.core import limits
from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.settings import Settings, UserPath
from clinrecon.io.archives import array_shapes
from clinrecon.io.folders import natural
from clinrecon.io.images import read_image
from clinrecon.io.kspace import read_kspace
from clinrecon.io.tables import read_table, to_numbers
from clinrecon.mri.masks.files import read_mask
from tests.io.builders import OBLIQUE, dicom, voxels
from tests.io.raw_files import coil_images, save_cfl, save_h5, transform

SHAPES = arrays.array_shapes(min_dims=3, max_dims=3, max_side=5)


class Anything(Settings):
    value: Any = None
    path: UserPath | None = None


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return lambda name: tmp_path_factory.mktemp("property") / name


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.what} | {limit.most:,} |" in page
    for allowance in (limits.ARRAY_ALLOWANCE, limits.SMALL_ALLOWANCE):
        assert f"{allowance // limits.MIB} MiB" in page
    assert f"{limits.MOST_EXPANSION} times" in page


@given(
    arrays.arrays(st.sampled_from(["u1", "<i2", ">i2", ">f4", "<f8"]), SHAPES, elements=st.integers(0, 255)),
    st.sampled_from([nib.Nifti1Image, nib.Nifti2Image]),
    st.binary(max_size=40),
    st.none() | st.integers(1, 600),
)
def test_nifti_in_any_type_byte_order_and_gzip_members(fresh, array, version, comment, split):
    image = version(array, OBLIQUE, version.header_class(endianness=">" if array.dtype.byteorder == ">" else "<"))
    image.set_data_dtype(array.dtype)
    image.header.extensions += [nib.nifti1.Nifti1Extension("comment", comment)] * bool(comment)
    content, path = image.to_bytes(), fresh("a.nii.gz" if split else "a.nii")
    path.write_bytes(gzip.compress(content[:split]) + gzip.compress(content[split:]) if split else content)
    np.testing.assert_array_equal(read_image(path).data[0], array)
    np.testing.assert_allclose(read_image(path).affine, OBLIQUE, atol=1e-4)


def test_a_large_empty_label_file_and_its_checksum(fresh):
    nib.save(nib.Nifti1Image(np.zeros((512, 512, 9), "u1"), np.eye(4)), path := fresh("a.nii.gz"))
    assert read_image(path).shape == (512, 512, 9)
    path.write_bytes(path.read_bytes()[:-8] + b"\1\2\3\4" + path.read_bytes()[-4:])
    with pytest.raises(InputError, match="truncated"):
        read_image(path)


@given(SHAPES, st.booleans())
def test_dicom_of_any_shape(fresh, shape, enhanced):
    dicom(folder := fresh("series"), voxels(shape=shape), OBLIQUE, enhanced=enhanced)
    np.testing.assert_array_equal(read_image(folder).data[0], voxels(shape=shape))


@given(st.integers(1, 3), st.integers(1, 4), st.integers(12, 21), st.integers(12, 21))
def test_raw_formats_agree(fresh, slices, coils, rows, columns):
    kspace = transform(coil_images(slices, coils, rows, columns))
    np.save(numpy := fresh("a.npy"), kspace)
    bart = kspace.transpose(2, 3, 1, 0).reshape(rows, columns, 1, coils, *[1] * 9, slices)
    for path in (numpy, save_cfl(fresh("a.cfl"), bart), save_h5(fresh("a.h5"), kspace=kspace)):
        np.testing.assert_array_equal(read_kspace(path)[0].kspace, kspace)


@given(arrays.arrays(bool, arrays.array_shapes(min_dims=2, max_dims=2, min_side=2)).filter(np.any), st.booleans())
def test_mask_formats_agree(fresh, mask, compressed):
    paths = [fresh(f"mask.{suffix}") for suffix in ("npy", "png", "mat")]
    np.save(paths[0], np.asfortranarray(mask))
    Image.fromarray(mask).save(paths[1])
    savemat(paths[2], {"mask": mask}, do_compression=compressed)
    for path in paths:
        np.testing.assert_array_equal(read_mask(path, "centre"), mask)


@given(
    st.lists(arrays.array_shapes(min_dims=0, min_side=0), max_size=3), st.sampled_from([np.savez, np.savez_compressed])
)
def test_npz_shapes_are_read_from_the_headers(fresh, shapes, save):
    save(path := fresh("a.npz"), np.ones(2), *map(np.zeros, shapes))
    assert array_shapes(path) == [(2,), *shapes]


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=6),
    st.sampled_from([".,", ",.", ", ", ".'"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_numbers_in_any_locale(fresh, cents, marks, separator, encoding):
    cells = [f"{value / 100:,.2f}".translate(str.maketrans(".,", marks)) for value in cents]
    with (path := fresh("t.csv")).open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows(
            [("subject", "site", "value"), *(("é", "a", c) for c in cells)]
        )
    assert to_numbers(read_table(path, expect=["subject"]), "value").tolist() == [value / 100 for value in cents]


@given(
    st.recursive(
        st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text("a1 :#*&'\"é\\\n"),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab.", min_size=1), inner, max_size=3),
        max_leaves=8,
    )
)
def test_json_means_the_same_in_a_file_and_in_an_override(fresh, value):
    (path := fresh("p.yaml")).write_text(json.dumps({"value": value}))
    assert load_document(path, Anything).value == value
    assert load_document({}, Anything, [f"value={json.dumps(value)}"]).value == value


@given(st.integers(1, limits.DOCUMENT_DEPTH.most))
def test_nesting_counts_keys_and_brackets_together_up_to_the_limit(keys):
    def load(depth):
        return load_document({}, Anything, [f"value{'.a' * (keys - 1)}={'[' * (depth - keys)}1{']' * (depth - keys)}"])

    assert load(limits.DOCUMENT_DEPTH.most).value
    with pytest.raises(InputError, match="21 levels of nesting"):
        load(limits.DOCUMENT_DEPTH.most + 1)


def test_odd_paths_are_paths_or_messages():
    assert load_document({"path": "~draft.csv"}, Anything).path == Path.cwd() / "~draft.csv"
    assert load_document({"path": "~/a"}, Anything).path == Path.home().resolve() / "a"
    with pytest.raises(InputError, match="longer than the file system allows"):
        load_document({"path": "x" * 300}, Anything)


@given(st.lists(st.integers(0, 10**30)))
def test_names_sort_by_their_numbers(numbers):
    longest = "case" + "9" * 5000
    names = [longest, *(f"case{number}" for number in numbers)]
    assert sorted(names, key=natural) == [*(f"case{number}" for number in sorted(numbers)), longest]
