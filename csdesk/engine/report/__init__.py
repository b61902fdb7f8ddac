"""Reports for people: the overview, the memo, the work list, charts, and figures as files."""
