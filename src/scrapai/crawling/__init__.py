"""All Scrapy: the generic spider, its scheduler and its middlewares."""
