"""Checking a spider against its past: health, changes, preview and reparse."""
