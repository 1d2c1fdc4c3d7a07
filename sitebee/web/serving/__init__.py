"""The limits, checks and headers that guard every request."""
