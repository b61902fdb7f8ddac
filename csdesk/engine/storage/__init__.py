"""The files that csdesk writes."""
