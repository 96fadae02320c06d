"""Samples that arrive once, on standard input or through a FIFO."""

import contextlib
import fcntl
import os
import select
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..buffer import SlidingBuffer
from ..detection.events import LONGEST_BURST
from ..dsp import Samples
from ..errors import InputError
from ..fourier import ANALYTIC_REACH
from .names import Facts
from .recording import FADE, Capture, Recording
from .storage import Bytes, Encoding

STANDARD_INPUT = Path("-")

_READ_BYTES = 1 << 20
_BACKLOG_BYTES = 1 << 26  # read ahead, as a radio's program drops what it cannot write at once
_PATIENCE = 0.1  # seconds that samples wait for a whole chunk


def is_pipe(path: Path) -> bool:
    """Whether it is `-` or a FIFO."""
    return path == STANDARD_INPUT or path.is_fifo()


class Pipe(Recording):
    """Keeps its latest samples, and its first in case they are to be tried as one signal."""

    is_live = True

    def __init__(self, path: Path, encoding: Encoding, facts: Facts) -> None:
        if path == STANDARD_INPUT and os.isatty(0):
            raise InputError("- stands for samples on standard input, which is a terminal")
        capture = facts.capture(0, partial(encoding.load, self._held, 0))
        super().__init__(path, [capture], encoding.is_real)
        self._encoding = encoding
        self._first, self._latest = SlidingBuffer("uint8"), SlidingBuffer("uint8")
        self._backlog, self._changed = bytearray(), threading.Condition()
        self._is_stopping = self._has_ended = False
        self._error: OSError | None = None
        self._reader = threading.Thread(target=self._read_ahead, daemon=True)

    @property
    def name(self) -> str:
        return "stdin" if self.path == STANDARD_INPUT else super().name

    def start(self) -> None:
        """Begin to read ahead, ideally before anything slow."""
        if not self._reader.ident:
            self._reader.start()

    def stop(self) -> None:
        """End the input with what has arrived. A signal's handler may call this."""
        self._is_stopping = True

    def chunks(self, capture: Capture, size: int) -> Iterator[Samples]:
        self.start()
        frame, start, is_last = self._encoding.frame_bytes, 0, False
        # The analytic signal looks both ways, and must not meet the fade of an end that is none.
        margin = (ANALYTIC_REACH + FADE) * self.is_real
        kept = (LONGEST_BURST + margin) * frame
        while not is_last:
            data, is_last = self._take(size * frame)
            self._latest.extend(len(data))[:] = data
            early = data[: kept - self._first.end]
            self._first.extend(len(early))[:] = early
            self.captures[0] = replace(self.captures[0], end=self._latest.end // frame)
            end = self.length if is_last else self.length - margin
            if end > start:
                yield self.read(start, end)
                start = end
                self._latest.discard_before((start - margin) * frame)
        if self._error:
            raise OSError(self._error.errno, self._error.strerror, self.name)
        if not (self._is_stopping or self._encoding.count(self._latest.end, self.path)):
            raise InputError(f"{self.name} holds no samples")

    def _held(self, offset: int, size: int) -> Bytes:
        for held in (self._latest, self._first):
            if held.first <= offset and offset + size <= held.end:
                return held[offset : offset + size].copy()
        raise InputError(f"{self.name}: a pipe's samples cannot be read again")

    def _take(self, size: int) -> tuple[Bytes, bool]:
        """Up to `size` bytes, and whether they are the last."""
        with self._changed:
            self._changed.wait_for(lambda: self._has_ended or len(self._backlog) >= size, _PATIENCE)
            data = self._backlog[:size]
            del self._backlog[:size]
            self._changed.notify()
            return np.frombuffer(data, np.uint8), self._has_ended and not self._backlog

    def _read_ahead(self) -> None:
        try:
            # Opened without waiting for a writer, so that `stop` is heard meanwhile.
            is_named = self.path != STANDARD_INPUT
            pipe = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK) if is_named else os.dup(0)
            try:
                self._drain(pipe)
            finally:
                os.close(pipe)
        except OSError as error:
            self._error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def _drain(self, pipe: int) -> None:
        with contextlib.suppress(OSError, AttributeError):  # only Linux can enlarge one
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _READ_BYTES)
        while not self._is_stopping:
            if not select.select([pipe], [], [], _PATIENCE)[0]:
                continue
            if not (data := os.read(pipe, _READ_BYTES)):
                return
            with self._changed:
                self._backlog += data
                self._changed.notify()
                self._changed.wait_for(lambda: len(self._backlog) < _BACKLOG_BYTES)
