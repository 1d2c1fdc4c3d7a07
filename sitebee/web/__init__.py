"""The search page, the HTTP API and the owner's page, as one ASGI app."""

from sitebee.web.app import create_app

__all__ = ["create_app"]
