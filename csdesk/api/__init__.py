"""What `csdesk` offers to Python programs. Import it from there."""
