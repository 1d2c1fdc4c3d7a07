"""A bar chart of how many times faster than its peer sitebee is."""

import math

_COLOURS = ["#c77700", "#2563a8", "#3d8b57", "#8a5aa8"]
_LEFT, _BAR, _GAP, _PER_DOUBLING = 250, 14, 14, 95


def draw_ratios(rows, path):
    """Rows are (site, job, ratio). The scale is logarithmic, and bars start at 1."""
    sites, jobs = (list(dict.fromkeys(row[at] for row in rows)) for at in (0, 1))
    group = len(sites) * _BAR + _GAP
    height = 70 + len(jobs) * group

    def x(ratio):
        return round(_LEFT + _PER_DOUBLING * (math.log2(min(max(ratio, 0.25), 32)) + 2))

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for mark in (0.25, 0.5, 1, 2, 4, 8, 16):
        parts.append(f'<path d="M{x(mark)} 36V{height - 26}" stroke="{"#333" if mark == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{x(mark)}" y="{height - 10}" text-anchor="middle">{mark}×</text>')
    for number, site in enumerate(sites):
        parts.append(f'<text x="{_LEFT + 80 * number}" y="20" fill="{_COLOURS[number % 4]}">■ {site}</text>')
    for number, job in enumerate(jobs):
        parts.append(
            f'<text x="10" y="{40 + number * group + group // 2}">{job.removesuffix(", s").removesuffix(" ms")}</text>'
        )
    for site, job, ratio in rows:
        top = 42 + jobs.index(job) * group + sites.index(site) * _BAR
        start, end = sorted([x(1), x(ratio)])
        colour = _COLOURS[sites.index(site) % 4]
        parts.append(f'<rect x="{start}" y="{top}" width="{end - start}" height="{_BAR - 2}" fill="{colour}"/>')
        parts.append(f'<text x="{end + 4}" y="{top + _BAR - 4}" font-size="11">{ratio:.1f}</text>')
    font = 'font-family="sans-serif" font-size="13"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {x(32) + 40} {height}" {font}>'
    path.write_text("\n".join([head, *parts, "</svg>\n"]), "utf-8")
