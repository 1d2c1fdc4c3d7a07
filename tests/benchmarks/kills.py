"""kill -9 at random moments. The same command must then end with exactly the site's pages.

    python -m tests.benchmarks.kills [--kills 300] [--seed 0]

A crawl or recrawl is killed at any moment from its start to its exit. A commit is killed within
milliseconds of a first crawl's first write to the index, and a merge likewise in a recrawl, which
rewrites the index's small segments. Only kills that found the process alive are counted.
A refresh and a push are sent to `serve --recrawl`, which is killed with its children.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.measure import table
from tests.trials.kills import PAGES, PHASES, Trial
from tests.website import Website


def main(kills, seed):
    website, refetched, faults = Website(), {phase: [] for phase in PHASES}, Counter()
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(Path(scratch), website, seed)
        for number in range(kills):
            phase, bodies = PHASES[number % len(PHASES)], None
            try:
                while bodies is None:
                    bodies = trial.kill_and_resume(phase)
                refetched[phase].append(bodies)
            except AssertionError as error:
                faults[phase] += 1
                print(f"kill {number + 1}, in a {phase}: {error}", flush=True)
    website.close()
    rows = [
        (phase, len(counts) + faults[phase], faults[phase], sum(counts) / max(len(counts), 1), max(counts, default=0))
        for phase, counts in refetched.items()
    ]
    table(["killed in", "kills", "ended wrong", f"bodies of {PAGES + 1} sent twice, mean", "most"], rows)
    return bool(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    sys.exit(main(**vars(parser.parse_args())))
