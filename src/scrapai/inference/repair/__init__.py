"""`repair`: new selectors for the fields of a spider whose site has changed."""
