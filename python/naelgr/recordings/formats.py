"""Tell a file's format from its first bytes and its name."""

import re
from pathlib import Path

from ..errors import InputError
from .riff import SIGNATURE
from .storage import encoding_named

ENDINGS = dict.fromkeys((".wav", ".wave", ".rf64", ".w64"), "wav") | {".npy": "npy", ".mat": "mat"}

_TEXT, _HDF5, _PACKED = "text", "an HDF5 file", "compressed or an archive"
_SAVE = "save its samples as .npy, .mat, SigMF or raw binary"
_ADVICE = {_TEXT: _SAVE, _HDF5: _SAVE, _PACKED: "unpack it"}
_REFUSED_ENDINGS = {
    **dict.fromkeys((".csv", ".tsv", ".json", ".jsonl"), _TEXT),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), _HDF5),
    **dict.fromkeys((".npz", ".zip", ".gz", ".xz", ".bz2", ".zst", ".7z", ".tar"), _PACKED),
}
_SIGNATURES = {b"\x93NUMPY": "npy", b"MATLAB ": "mat", b"\x89HDF\r\n\x1a\n": _HDF5}
_LINES = re.compile(rb"(?:\xef\xbb\xbf)?[\t\r -~]*\n[\t\r\n -~]{64,}")
_HEAD_BYTES = 4096


def container(path: Path, is_format_given: bool) -> str | None:
    """`wav`, `npy` or `mat`; nothing for bare samples. What is none of these is refused."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    suffix = path.suffix.lower()
    kind = next((kind for start, kind in _SIGNATURES.items() if head.startswith(start)), None)
    kind = kind or _REFUSED_ENDINGS.get(suffix)
    if not kind and not is_format_given:
        kind = "wav" if SIGNATURE.match(head) else ENDINGS.get(suffix)
    if not kind and not encoding_named(suffix) and _LINES.fullmatch(head):
        kind = _TEXT
    if kind in _ADVICE:
        raise InputError(f"{path} is {kind}, which cannot be read; {_ADVICE[kind]}")
    return kind
