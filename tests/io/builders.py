"""Small images, and files that hold them."""

import nibabel as nib
import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import EnhancedMRImageStorage, ExplicitVRLittleEndian, MRImageStorage, generate_uid
from scipy.spatial.transform import Rotation

from clinrecon.core.volume import Volume

AFFINE = np.array([[-1.0, 0, 0, 9], [0, -1.5, 0, 12], [0, 0, 3, -6], [0, 0, 0, 1]])
SHAPE = (10, 12, 5)
IDENTIFIERS = {"PatientName": "Secret^Name", "PatientID": "ID-4711", "StudyDate": "19990102"}


def voxels(seed=0, shape=SHAPE):
    return np.random.default_rng(seed).integers(1, 4000, shape).astype(np.float32)


def volume(array, affine=AFFINE):
    return Volume.stack({"image": array}, affine)


def motion(degrees=(0, 0, 0), shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    matrix[:3, 3] = shift
    return matrix


OBLIQUE = motion((12, -7, 25), (3, 4, 5)) @ AFFINE


def nifti(path, array, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(array, affine), path)
    return path


def label_values(*values):
    """A label image in which the nth value fills n voxels."""
    array = np.zeros(SHAPE, np.uint8)
    for index, value in enumerate(values):
        array[: index + 1, index, 2] = value
    return array


def item(**elements):
    dataset = Dataset()
    dataset.update(elements)
    return dataset


def dicom(folder, array, affine=AFFINE, *, enhanced=False, **elements):
    """One series, its slices shuffled and each with its own rescale intercept. Returns the files by slice."""
    lps = np.diag([-1, -1, 1, 1]) @ affine
    spacing = np.linalg.norm(lps[:3, :3], axis=0)
    orientation = {"ImageOrientationPatient": (lps[:3, :2] / spacing[:2]).T.round(8).ravel().tolist()}
    measures = {"PixelSpacing": spacing[1::-1].round(6).tolist(), "SliceThickness": 0.7}
    places = [{"ImagePositionPatient": (lps @ (0, 0, k, 1))[:3].round(6).tolist()} for k in range(array.shape[2])]
    scales = [{"RescaleSlope": 0.5, "RescaleIntercept": -k} for k in range(array.shape[2])]
    stored = (2 * (array + np.arange(array.shape[2]))).T.astype(np.uint16)
    order = np.random.default_rng(1).permutation(len(stored))
    common = {"Modality": "MR", "SeriesInstanceUID": generate_uid(), "SeriesNumber": 1} | IDENTIFIERS | elements
    folder.mkdir(parents=True, exist_ok=True)

    def save(kind, pixels, name, **own):
        dataset = item(SOPClassUID=kind, **common | own)
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        dataset.set_pixel_data(np.ascontiguousarray(pixels), "MONOCHROME2", 16)
        path = folder / f"S{common['SeriesNumber']}I{name}"
        dataset.save_as(path, enforce_file_format=True)
        return path

    if not enhanced:
        numbered = enumerate(order.tolist())
        return [
            save(
                MRImageStorage,
                stored[k],
                n,
                InstanceNumber=n,
                **orientation | measures | places[k] | scales[k],
            )
            for k, n in numbered
        ]
    shared = item(PlaneOrientationSequence=[item(**orientation)], PixelMeasuresSequence=[item(**measures)])
    frames = [
        item(PlanePositionSequence=[item(**places[k])], PixelValueTransformationSequence=[item(**scales[k])])
        for k in order
    ]
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": frames}
    return [save(EnhancedMRImageStorage, stored[order], 0, **groups)]
