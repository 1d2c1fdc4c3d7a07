"""The owner's page, and the sites that visitors propose to it."""
