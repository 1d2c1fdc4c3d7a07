"""Notices that a mapped file has been cut short, before a search reads it and the process dies of SIGBUS.

Asking for each file's size would cost a system call for each file on every search. Instead one call writes the last
byte of every map to a pipe. Where a page has gone, the kernel fails that call and sends no signal.
"""

import os
import weakref
from collections.abc import Sequence
from contextlib import suppress

from sitebee.indexing.runtime.batches import chunks

_MOST_BUFFERS = 512  # within IOV_MAX and PIPE_BUF on every system
_TAIL_BYTES = 8


class Tripwire:
    def __init__(self, maps: Sequence[memoryview]) -> None:
        self._last_bytes = list(chunks([view[-1:] for view in maps], _MOST_BUFFERS))
        self._tails = [view[-_TAIL_BYTES:] for view in maps]
        self._expected = b"".join(self._tails)
        self._outlet, self._inlet = ends = os.pipe()
        for end in ends:
            os.set_blocking(end, False)
            weakref.finalize(self, os.close, end).atexit = False

    def is_tripped(self) -> bool:
        """Any number of threads may ask at once."""
        for buffers in self._last_bytes:
            try:
                if os.writev(self._inlet, buffers) != len(buffers):
                    return True
            except OSError:
                return True
            with suppress(BlockingIOError):  # another thread has emptied it
                os.read(self._outlet, 8 * _MOST_BUFFERS)
        # A cut within a file's last page leaves that page mapped, with zeros in place of what is gone.
        return b"".join(self._tails) != self._expected
