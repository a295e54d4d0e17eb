"""All SQL: spiders, items, frontier, pages and runs. No Scrapy."""
