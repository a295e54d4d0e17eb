"""What a page yields and where it leads. No Scrapy, no SQL."""
