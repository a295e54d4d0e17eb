"""Fetching for spiders that need more than plain requests. No other loads this package."""
