"""Finding selectors and rules from pages: `analyze`, `learn` and `repair`."""
