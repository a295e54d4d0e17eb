"""Downloader middlewares, one policy a file."""
