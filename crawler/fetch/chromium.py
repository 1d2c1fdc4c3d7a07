"""Finding Chromium or Chrome on this machine."""

import os
import shutil

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_APPLICATIONS = ("Chromium", "Google Chrome", "Microsoft Edge")
INSTALL_LOCATIONS = (
    *(f"{folder}/{command}" for folder in ("/usr/bin", "/usr/local/bin", "/snap/bin") for command in _COMMANDS),
    "/opt/google/chrome/chrome",
    *(
        f"{folder}/{name}.app/Contents/MacOS/{name}"
        for folder in ("/Applications", "~/Applications")
        for name in _APPLICATIONS
    ),
)


def find_chromium(playwrights_own: str) -> str | None:
    """On the PATH, then where `playwright install chromium` puts it, then where installers do."""
    places = (*_COMMANDS, playwrights_own, *(os.path.expanduser(path) for path in INSTALL_LOCATIONS))  # noqa: PTH111
    return next(filter(None, map(shutil.which, places)), None)
