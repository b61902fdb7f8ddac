"""What an analyst needs in order to defend the decisions."""
