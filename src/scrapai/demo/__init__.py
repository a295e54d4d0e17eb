"""The sample site that `scrapai demo` crawls, and its config."""
