"""Keeping spiders alive, from the pages, values and runs that the store keeps."""
