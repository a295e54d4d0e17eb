"""Selectors from values: typed examples for `learn`, and earlier values for `repair`."""
