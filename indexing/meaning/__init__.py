"""Search by meaning: a model turns passages into vectors, which the store keeps and the index folder serves."""

from sitebee.settings import SitebeeError

# The default models.
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class ModelUnavailable(SitebeeError):
    """The extra or the model is missing. Search by words goes on."""
