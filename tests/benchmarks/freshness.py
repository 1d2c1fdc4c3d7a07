"""The adaptive schedule against fixed ones, on simulated pages that change at mixed rates.

    python -m tests.benchmarks.freshness

Freshness is the share of the time for which the stored copy is the current one, averaged over pages.
The site is visited daily, and crawler/state/schedule.py chooses the pages. A fixed schedule fetches every page
every N days. No sitemap helps. The first 60 days, in which the schedule learns, are not counted.
"""

from sitebee.settings.site_options import DAY, SiteOptions
from tests.benchmarks.measure import table
from tests.trials.freshness import MIXES, compare, fixed_visits, histories, score

if __name__ == "__main__":
    rows = []
    for name, mix in MIXES.items():
        pages = histories(mix, 2000)
        daily = score(pages, lambda _: fixed_visits(1))
        for longest in (None, 30 * DAY):
            options = SiteOptions(max_interval=longest)
            adaptive, share = compare(pages, options)
            figures = (
                f"{daily.freshness:.1%}",
                f"{adaptive.freshness:.1%}",
                f"{adaptive.requests:.0%}",
                f"{share:.0%}",
            )
            rows.append((name, f"{options.longest_interval / DAY:.0f}d", *figures))
    heads = [
        "freshness, all pages daily",
        "freshness, adaptive",
        "requests, of daily",
        "requests, of an as fresh fixed",
    ]
    table(["pages", "max_interval", *heads], rows)
