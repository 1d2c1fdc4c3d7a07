"""Who may read new index files. The writer's umask does not decide, since the server may be another Unix user."""

import os
from contextlib import suppress
from pathlib import Path


def make_folder(folder: Path) -> None:
    """A folder that root makes belongs to the owner of the data directory."""
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        if os.geteuid() == 0:
            parent = folder.parent.stat()
            with suppress(OSError):  # some file systems have no owners
                os.chown(folder, parent.st_uid, parent.st_gid, follow_symlinks=False)


def copy_permissions(model: Path, path: Path) -> None:
    """Give a file the mode, group and, for root, owner of `model`, or of its folder if there is no such file."""
    folder = path.parent.stat()
    try:
        status = model.stat()
    except FileNotFoundError:
        status = folder
    # Root needs no ownership to read, so a file that is root's own goes to the owner of the folder.
    owner, group = status.st_uid or folder.st_uid, status.st_gid or folder.st_gid
    mode = status.st_mode & 0o664 | 0o600
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        try:
            os.fchown(descriptor, owner if os.geteuid() == 0 else -1, group)
        except OSError:
            mode = mode & 0o606 | (mode & 0o006) << 3  # the writer's own group gets no more than everyone
        with suppress(OSError):  # some file systems have no modes
            os.fchmod(descriptor, mode)
    finally:
        os.close(descriptor)
