"""The queue of pages that a run has yet to read, and the workers that lease them."""
