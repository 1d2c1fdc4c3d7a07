"""The garbage collector's pace in a process that is sitebee's own, and no other program's."""

import gc


def collect_seldom() -> None:
    """Most of what we make stays or is in no cycle. At Python's own pace, a directory's crawl is half as fast."""
    gc.freeze()
    gc.set_threshold(100_000)
