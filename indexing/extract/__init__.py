"""From bytes to a Document. Crawled pages and local files both come through `extractor.read`."""
