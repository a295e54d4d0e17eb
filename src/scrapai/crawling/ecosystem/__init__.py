"""The Scrapy components that the operator adds. Nothing here is imported unless there are any."""
