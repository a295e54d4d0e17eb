"""Page in, records out. No Scrapy, no SQL."""
