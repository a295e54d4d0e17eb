"""The items table and its history."""
