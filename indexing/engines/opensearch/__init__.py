"""The engine for a cluster. OpenSearch gets our terms, picks candidates, and hands back their forward data."""
