"""`learn`: a whole config from a page of the site."""
