"""`analyze`: what a page is made of, and the selectors and rules that would read it."""
