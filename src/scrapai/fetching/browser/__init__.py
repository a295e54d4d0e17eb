"""Rendering pages in Chromium, through Playwright."""
