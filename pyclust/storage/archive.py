"""The container of a model: an uncompressed ZIP of one JSON document and its .npy arrays."""

import json
import math
import os
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from .._core.limits import require_memory

FORMAT, VERSION = "pyclust model", 1

_DOCUMENT, _MOST_DOCUMENT_BYTES = "model.json", 2**26
_WAY_OUT = "Open it on a larger machine."


class RefusedError(ValueError):
    """A reason other than damage for not opening a file."""


def write_archive(file: BinaryIO, model: Any, arrays: Mapping[str, np.ndarray]) -> None:
    document = {"format": FORMAT, "version": VERSION, "model": model}
    text = json.dumps(document, allow_nan=False, indent=1)
    if len(text) > _MOST_DOCUMENT_BYTES:
        raise ValueError(
            f"The model's description is above the limit of {_MOST_DOCUMENT_BYTES >> 20} MiB. Give "
            "long arguments, such as init, as NumPy arrays."
        )
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)  # With no date, the bytes repeat.
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(file: BinaryIO) -> tuple[Any, dict[str, np.ndarray]]:
    """The document's model and the arrays. They take no more memory than the file is long."""
    if file.read(2) != b"PK":
        raise RefusedError("it is not a pyclust model. Pickles are never opened, as they run code.")
    with zipfile.ZipFile(file) as archive:
        members = {each.filename: each for each in archive.infolist()}
        if _DOCUMENT not in members:
            raise RefusedError("it is not a pyclust model.")
        if members[_DOCUMENT].file_size > _MOST_DOCUMENT_BYTES:
            raise RefusedError(f"its {_DOCUMENT} is above {_MOST_DOCUMENT_BYTES >> 20} MiB.")
        n_bytes = sum(each.file_size for each in members.values())
        is_compressed = any(each.compress_type != zipfile.ZIP_STORED for each in members.values())
        if is_compressed or n_bytes > os.fstat(file.fileno()).st_size:
            raise RefusedError("it expands beyond its own size, as no saved model does.")
        try:
            require_memory(n_bytes, "it", _WAY_OUT)
        except ValueError as error:
            raise RefusedError(str(error)) from None

        document = json.loads(archive.read(members.pop(_DOCUMENT)))
        if document["format"] != FORMAT:
            raise RefusedError("it is not a pyclust model.")
        if document["version"] > VERSION:
            raise RefusedError(
                f"it has format version {document['version']}, and this release reads up to "
                f"{VERSION}. Upgrade pyclust."
            )
        return document["model"], {name: _array(archive, each) for name, each in members.items()}


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as file:
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        n_bytes = member.file_size - file.tell()
        # NumPy would allocate whatever the header asks for.
        if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != n_bytes:
            raise ValueError(f"{member.filename} is not {n_bytes:,} bytes of plain numbers")
        file.seek(0)
        array = npy.read_array(file, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
