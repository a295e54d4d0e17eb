"""Built-in readers, which find a page's fields without selectors."""
