"""Everything that csdesk computes. No Qt here."""
