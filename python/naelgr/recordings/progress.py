"""Keep each finished recording's records, so that a rerun can skip it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from ..files import replacing
from ..pdw import Pdw
from .recording import Recording


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]


class Progress:
    """A folder beside the first output, with a file of records for each finished recording.

    A file's name stands for the recording's path, and then for its state and the `settings`.
    """

    def __init__(self, outputs: Sequence[Path], settings: object) -> None:
        self.folder = outputs[0].with_name(f".{outputs[0].name}.progress")
        self._settings = settings, Pdw.__struct_fields__
        self._marks = {path: self.folder / f"{_digest(path.resolve())}.output" for path in outputs}

    def _file(self, recording: Recording) -> Path:
        state = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, recording.files)]
        return self.folder / f"{_digest(recording.identity)}.{_digest(state, self._settings)}.jsonl"

    def is_only_about(self, recordings: Iterable[Recording]) -> bool:
        """Whether an earlier run wrote the outputs that exist, from these recordings only."""
        known = {self._file(recording).name.split(".")[0] for recording in recordings}
        kept = {file.name.split(".")[0] for file in self.folder.glob("*.jsonl")}
        are_ours = all(mark.exists() or not path.exists() for path, mark in self._marks.items())
        return self.folder.is_dir() and are_ours and kept <= known

    def begin(self, afresh: bool) -> None:
        """Make the folder, and empty it unless it is to be resumed from."""
        self.folder.mkdir(exist_ok=True)
        for file in self.folder.glob("*.*" if afresh else "*.partial"):
            file.unlink()
        for mark in self._marks.values():
            mark.touch()

    def has(self, recording: Recording) -> bool:
        """Whether the recording, as it is now, was finished with these settings."""
        return self._file(recording).exists()

    def read(self, recording: Recording) -> Iterator[Pdw]:
        """The records of a finished recording."""
        with self._file(recording).open("rb") as lines:
            yield from map(msgspec.json.Decoder(Pdw).decode, lines)

    def keeping(self, recording: Recording, records: Iterable[Pdw]) -> Iterator[Pdw]:
        """Pass the records on. Once the last has passed, the recording counts as finished."""
        file = self._file(recording)
        with replacing(file) as partial, partial.open("wb") as kept:
            for record in records:
                kept.write(msgspec.json.encode(record) + b"\n")
                yield record
