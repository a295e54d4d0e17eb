"""Config-driven web scraping."""
