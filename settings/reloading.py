"""Options that follow edits to sitebee.toml, for processes that run for long."""

import logging
import os
from typing import Any

from msgspec.structs import asdict, replace

from sitebee.settings import InputError
from sitebee.settings.options import STEERING, Options, load_options

logger = logging.getLogger(__name__)


class ReloadedOptions:
    """An option that the caller gave stays as it is. A file that has gone wrong is reported, and changes nothing."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._stamp = self._file_stamp()
        configured = self._configured() if options.config else {}
        self._followed = [
            name for name, value in configured.items() if name in STEERING or value == getattr(options, name)
        ]
        # The file may have changed since the options were read.
        self._options = replace(options, **{name: configured[name] for name in self._followed})

    def current(self) -> Options:
        if self._followed and (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            if configured := self._configured():
                self._options = replace(self._options, **{name: configured[name] for name in self._followed})
        return self._options

    def _file_stamp(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._options.config)  # noqa: PTH116 - on every search, where Path costs double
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
