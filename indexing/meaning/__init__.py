"""Search by meaning: a model turns passages into vectors, which the store keeps and the index folder serves."""

from sitebee.settings import SitebeeError


class ModelUnavailable(SitebeeError):
    """The extra or the model is missing. Search by words goes on."""
