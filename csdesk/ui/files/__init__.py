"""Opening and writing files. A failure is reported and changes nothing."""
