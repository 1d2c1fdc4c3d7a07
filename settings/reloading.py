"""Options that follow edits to sitebee.toml, for processes that run for long."""

import logging
import time
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from sitebee.settings import InputError
from sitebee.settings.options import STEERING, Options, load_options

_SECONDS_BETWEEN_LOOKS = 0.2

logger = logging.getLogger(__name__)


class ReloadedOptions:
    """An option that the caller gave stays as it is. A file that has gone wrong is reported, and changes nothing."""

    def __init__(self, options: Options) -> None:
        self._options, self._next_look = options, 0.0
        self._stamp = self._file_stamp()
        configured = self._configured() if options.config else {}
        self._followed = [
            name for name, value in configured.items() if name in STEERING or value == getattr(options, name)
        ]
        # The file may have changed since the options were read.
        self._options = replace(options, **{name: configured[name] for name in self._followed})

    def current(self) -> Options:
        if self._followed and (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _SECONDS_BETWEEN_LOOKS
            if (stamp := self._file_stamp()) != self._stamp:
                self._stamp = stamp
                if configured := self._configured():
                    self._options = replace(self._options, **{name: configured[name] for name in self._followed})
        return self._options

    def _file_stamp(self) -> tuple[int, int] | None:
        try:
            status = Path(self._options.config).stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def _configured(self) -> dict[str, Any]:
        try:
            values = asdict(load_options(config=self._options.config))
        except InputError as error:
            logger.warning("%s The options stay as they were.", error)
            return {}
        del values["data"]  # a running process does not move house
        return values
