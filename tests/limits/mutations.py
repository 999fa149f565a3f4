"""Seeded damage to a file: to its bytes, or to what its container holds, so that checksums do not hide it."""

import gzip
import json
import re
import struct
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import h5py
import numpy as np
import pydicom

WORDS = [
    *(b"", b"0", b"1", b"-1", b"0.5", b"1e308", b"1e-320", b"65535", b"4294967296", b"9" * 30, b"9" * 5000),
    *(b"nan", b"inf", b"null", b"true", b"[]", b"{}", b"[[1]]", b"()", b"''", b'"', b"\\", b"\\0", b"\r", b"\n", b"~x"),
    *(b"*a", b"&a", b"!!int", b"!!set", b"<<", b"?", b",", b";", b"x" * 300, "²٣é".encode()),
]
BINARY = [b"\0", b"\xff", b"\0\0", b"\xff\x7f", b"\0\x80", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"\0" * 8]
NUMBERS = [0, 1, 2, 3, 255, 65535, -1, 1e30, np.nan, np.inf]


def mutate(path, rng):
    content = path.read_bytes()
    if path.suffix in (".h5", ".mrd"):
        _hdf5(path, rng)  # The bytes of the container itself are the HDF5 library's to parse.
        return
    inner = _CONTAINERS.get(path.suffix, _bytes) if rng.random() < 0.7 else _bytes
    path.write_bytes(inner(content, rng))


def _bytes(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(min(len(content), rng.choice([130, 600, len(content)])) + 1)
        words = list(re.finditer(rb"[\w.]+", content))
        kind = rng.choice(["word", "word", "binary", "binary", "byte", "cut", "repeat"])
        if words and (kind == "word" or (content.isascii() and kind == "binary")):
            word, new = rng.choice(words), rng.choice([*WORDS, *(each[0] for each in rng.choices(words, k=8))])
            if not content.isascii():  # Binary formats state their lengths.
                new = new.ljust(len(word[0]))[: len(word[0])]
            content = content[: word.start()] + new + content[word.end() :]
        elif kind == "cut":
            content = content[:start] + content[start + rng.choice([1, 8, len(content)]) :]
        elif kind == "repeat":
            content = content[: start + rng.choice([2, 40])] + content[start:]
        else:
            new = rng.choice(BINARY) if kind == "binary" else rng.randbytes(1)
            content = content[:start] + new + content[start + len(new) :]
    return content


def _zip(content, rng):
    with ZipFile(BytesIO(content)) as old, ZipFile(result := BytesIO(), "w", ZIP_DEFLATED) as new:
        chosen = rng.choice([name for name in old.namelist() if "/data/" not in name and "theme" not in name])
        for name in old.namelist():
            new.writestr(name, _bytes(old.read(name), rng) if name == chosen else old.read(name))
    return result.getvalue()


def _safetensors(content, rng):
    (length,) = struct.unpack("<Q", content[:8])
    header = json.loads(content[8 : 8 + length])
    card = header["__metadata__"]["clinrecon"]
    header["__metadata__"]["clinrecon"] = _bytes(card.encode(), rng).decode(errors="replace")
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + content[8 + length :]


def _dicom(content, rng):
    """Remove an element at any depth, or give it any value."""
    holders = [dataset := pydicom.dcmread(BytesIO(content))]
    for holder in holders:
        holders += [item for element in holder if element.VR == "SQ" for item in element.value]
    holder, element = rng.choice([(holder, element) for holder in holders for element in holder if element.VR != "OB"])
    value = rng.choice(
        [None, *WORDS[:10], *BINARY, b"nan", b"1\\2", b"nan\\0\\0", b"1e300\\1e300", b"1\\0\\0\\1\\0\\0"]
    )
    del holder[element.tag]
    if value is not None:
        value += b" " * (len(value) % 2)
        raw = pydicom.dataelem.RawDataElement(element.tag, str(element.VR), len(value), value, 0, False, True)
        holder._dict[element.tag] = raw  # Assigning it would check the value.
    dataset.save_as(result := BytesIO())
    return result.getvalue()


def _hdf5(path, rng):
    with h5py.File(path, "r+") as file:
        group = file.get("dataset", file)
        old = np.asarray(group[name := rng.choice(list(group))][()])
        kind, dtype = rng.choice(["values"] * 5 + ["shape", "shape", "type", "other"]), group[name].dtype
        del group[name]
        if kind == "other":
            group[name] = rng.choice([file.create_group("g"), h5py.Empty("f4"), h5py.SoftLink("/no"), b"text", 3])
        elif kind == "type":
            group[name] = np.ones(old.shape, rng.choice(["?", "i1", "f2", "f8", "c16", "S3", "f4,f4"]))
        elif kind == "shape":
            shape = [rng.choice([0, 1, 1, 2, 4, 10]) for _ in range(rng.randrange(6))]
            group[name] = np.resize(old, shape).astype(dtype) if not dtype.hasobject else np.ones(shape)
        elif dtype.names:
            _readouts(old["head"], rng)
            group.create_dataset(name, data=old, dtype=dtype)
        elif dtype.kind in "OS":
            group[name] = np.bytes_(_xml(old.item(), rng))
        else:
            old.flat[rng.randrange(old.size) :: rng.choice([1, old.size])] = rng.choice(NUMBERS)
            group[name] = old


def _readouts(heads, rng):
    holder = rng.choice([heads, heads, heads["idx"]])
    field = holder[rng.choice([name for name in holder.dtype.names if name != "idx"])]
    value = rng.choice(NUMBERS if field.dtype.kind == "f" else NUMBERS[:6])
    field[rng.choice([slice(None), slice(1), slice(5, None)])] = value


def _xml(text, rng):
    number = rng.choice(list(re.finditer(rb"(?<=>)[\d.]+(?=<)", text)))
    changed = text[: number.start()] + rng.choice([*WORDS[:13], b"2", b"4"]) + text[number.end() :]
    return changed if rng.random() < 0.8 else _bytes(text, rng)


_CONTAINERS = {
    ".gz": lambda content, rng: gzip.compress(_bytes(gzip.decompress(content), rng)),
    ".safetensors": _safetensors,
    ".dcm": _dicom,
} | dict.fromkeys([".npz", ".xlsx", ".pth"], _zip)
