"""What the user entered, and what follows from it. Steps talk only through this."""
