"""From a plan to ranked pages: retrieve, fuse, then rerank."""
