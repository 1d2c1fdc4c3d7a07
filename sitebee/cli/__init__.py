"""The `sitebee` command. Commands import what they need when they run, which keeps start-up short."""

import gc
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from pkgutil import resolve_name

from sitebee.cli.parser import build_parser
from sitebee.indexing.runtime.collector import collect_seldom
from sitebee.settings import SitebeeError

INTERRUPTED = 130


def program() -> int:
    """`main` in a process of its own. Most of what it makes is modules, which the collector would walk in vain."""
    collect_seldom()
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    # NumPy's BLAS would start a thread for each core, and nothing here uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that lacks a page's script
    parser = build_parser()
    arguments, unknown = parser.parse_known_args(argv)
    # Beside a query, --limt is more likely a slip than a word to search for.
    has_option = any(word.startswith("--") and " " not in word for word in unknown)
    if "query" in arguments and not (has_option and arguments.query):
        arguments.query += unknown  # such as -word
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        from sitebee.settings.options import load_options

        options = load_options(data=arguments.data or None)
        succeeded = resolve_name(f"sitebee.cli.{arguments.run}")(arguments, options) is not False
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return 0
    except (SitebeeError, OSError) as error:
        return _fail(str(error))
    except UnicodeEncodeError as error:
        return _fail(f"{error.object!a} is not valid UTF-8.")
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0 if succeeded else 1


def _fail(message: str) -> int:
    from sitebee.indexing.text.cleaning import one_line

    print(f"sitebee: {one_line(message)}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    return 1


def _discard_output() -> None:
    """Python would try to write it again at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
