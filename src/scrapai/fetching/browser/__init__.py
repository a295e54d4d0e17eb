"""Rendering pages in Chromium, through scrapy-playwright."""
