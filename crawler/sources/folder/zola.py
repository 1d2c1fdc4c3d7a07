"""What Zola's sections and pages mean for the files inside their folders."""

from sitebee.crawler.sources.folder.project_settings import front_matter_in, read_settings


class ZolaContent:
    def __init__(self, content: str) -> None:
        self._content = content
        self._front_matter: dict[str, dict[str, str]] = {}

    def cascaded(self, path: str) -> dict[str, str]:
        """A section that is kept out of Zola's search takes its own pages along, and not its subsections."""
        folder, _, name = path.rpartition("/")
        section = folder.rpartition("/")[0] if name.startswith("index.") else folder
        is_out = name.endswith(".md") and self._says(f"{section}/_index.md", "in_search_index") == "false"
        return {"searchable": "false"} if is_out and not name.startswith("_index.") else {}

    def refusal(self, path: str, _terms: object) -> str:
        """Why a file is not published, whatever its own front matter says."""
        folder = path
        while len(folder := folder.rpartition("/")[0]) >= len(self._content) and folder:
            if self._says(f"{folder}/_index.md", "draft") == "true":
                return "its section is a draft"
            if not path.endswith(".md") and self._says(f"{folder}/index.md", "draft") == "true":
                return "it is an asset of a draft"
        return ""

    def _says(self, page: str, field: str) -> str:
        if page not in self._front_matter:
            self._front_matter[page] = front_matter_in([read_settings(page)])
        return self._front_matter[page].get(field, "")
