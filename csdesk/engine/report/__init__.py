"""The memo, and figures as files."""
