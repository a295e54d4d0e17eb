"""Judging what a run found before it replaces anything good.

A spider's first items are stored as they come. From then on, every new, changed or absent item
waits in `pending_items` until a review has compared it with the stored ones.
"""
