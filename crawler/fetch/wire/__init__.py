"""Moving bytes: name lookups, TLS, response heads and bodies."""
