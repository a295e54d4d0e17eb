"""Spider configs: their models, and reading them from files."""
