"""Raw k-space files, written from each format's description without the package's own transforms."""

import h5py
import ismrmrd
import numpy as np

SECRET = "Doe^Jane"


def transform(images, axes=(-2, -1)):
    return np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(images, axes), axes=axes, norm="ortho"), axes).astype("c8")


def rss(images, axis=1):
    return np.sqrt((np.abs(images) ** 2).sum(axis))


def coil_images(slices=2, coils=4, rows=48, columns=40, seed=0):
    """A lopsided object with a little noise, as (slice, coil, row, column)."""
    rng = np.random.default_rng(seed)
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    body = [1.0 * (x**2 + y**2 < 0.6) + ((x - 0.3) ** 2 + (y + 0.2) ** 2 < 0.04 + 0.02 * n) for n in range(slices)]
    angles = 2 * np.pi * np.arange(coils)[:, None, None] / coils
    toward = x * np.cos(angles) + y * np.sin(angles)
    images = np.array(body)[:, None] * np.exp(toward + 1j * (toward + angles))
    return images + 0.01 * (rng.standard_normal(images.shape) + 1j * rng.standard_normal(images.shape))


def xml(encoded, recon, *, pixel=(1, 1, 1), trajectory="cartesian", more=""):
    def space(name, matrix):
        matrix_size, extent = (
            "".join(f"<{a}>{v}</{a}>" for a, v in zip("xyz", values, strict=True))
            for values in (matrix, np.multiply(matrix, pixel))
        )
        return f"<{name}><matrixSize>{matrix_size}</matrixSize><fieldOfView_mm>{extent}</fieldOfView_mm></{name}>"

    return (
        '<ismrmrdHeader xmlns="http://www.ismrm.org/ISMRMRD">'
        f"<subjectInformation><patientName>{SECRET}</patientName></subjectInformation>"
        f"<encoding>{space('encodedSpace', encoded)}{space('reconSpace', recon)}"
        f"<trajectory>{trajectory}</trajectory>{more}</encoding></ismrmrdHeader>"
    )


def save_h5(path, patient=None, **datasets):
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        file.update(datasets)
        file.attrs.update({"patient_id": patient} if patient else {})
    return path


def save_mrd(path, header, readouts):
    """With the ISMRMRD project's library. Each readout is its (coil, sample) data, counters and other fields."""
    with ismrmrd.Dataset(path) as file:
        file.write_xml_header(header)
        for values, counters, fields in readouts:
            readout = ismrmrd.Acquisition.from_array(np.ascontiguousarray(values, "c8"), **fields)
            for name, value in counters.items():
                setattr(readout.idx, name, value)
            file.append_acquisition(readout)
    return path


def save_cfl(path, array):
    path.with_suffix(".hdr").write_text(f"# Dimensions\n{' '.join(map(str, array.shape))}\n")
    array.ravel("F").astype("c8").tofile(path)
    return path


def load_cfl(path):
    sizes = path.with_suffix(".hdr").read_text().splitlines()[1].split()
    return np.fromfile(path, "c8").reshape([int(size) for size in sizes], order="F").squeeze()
