"""Between sitebee's options and the settings of a Scrapy project."""

from collections.abc import Mapping
from typing import Any

from sitebee.settings.options import Options, load_options

READY_OPTIONS = "SITEBEE_OPTIONS"


def options_in(settings: Mapping[str, Any]) -> Options:
    """A Scrapy setting such as SITEBEE_DATA outranks the variable of that name."""
    given = {name: settings.get(f"SITEBEE_{name.upper()}") for name in Options.__struct_fields__}
    return settings.get(READY_OPTIONS) or load_options(**given)


def default_settings(options: Options) -> dict[str, object]:
    """They replace Scrapy's defaults, and give way to what a project or its command line sets."""
    return {
        "USER_AGENT": options.user_agent,
        "DOWNLOAD_DELAY": options.delay,
        "CONCURRENT_REQUESTS_PER_DOMAIN": options.connections,
        "DOWNLOAD_TIMEOUT": options.timeout,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "DOWNLOAD_MAXSIZE": options.max_bytes,
    }
