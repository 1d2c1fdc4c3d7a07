"""Options that follow edits to sitebee.toml, for processes that run for long."""

import logging
import os
import threading
from typing import Any

from msgspec.structs import asdict, replace

from sitebee.settings import InputError
from sitebee.settings.options import STEERING, Options, load_options

logger = logging.getLogger(__name__)


class ReloadedOptions:
    """An option that the caller gave stays as it is. A file that has gone wrong is reported, and changes nothing."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._stamp, self._reading = self._file_stamp(), threading.Lock()
        configured = self._configured() if self._stamp else {}
        self._followed = [
            name for name, value in configured.items() if name in STEERING or value == getattr(options, name)
        ]
        # The file may have changed since the options were read.
        self._options = replace(options, **{name: configured[name] for name in self._followed})
        if options.config and not configured:
            self._followed = list(STEERING)  # the file may yet be written

    def current(self) -> Options:
        if self._followed and self._file_stamp() != self._stamp:
            with self._reading:  # no thread goes on with the old options meanwhile
                if (stamp := self._file_stamp()) != self._stamp and (configured := self._configured()):
                    self._options = replace(self._options, **{name: configured[name] for name in self._followed})
                self._stamp = stamp
        return self._options

    def _file_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = os.stat(self._options.config)  # noqa: PTH116 - on every search, where Path costs double
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns, status.st_size

    def _configured(self) -> dict[str, Any]:
        try:
            values = asdict(load_options(config=self._options.config))
        except InputError as error:
            logger.warning("%s The options stay as they were.", error)
            return {}
        del values["data"]  # a running process does not move house
        return values
