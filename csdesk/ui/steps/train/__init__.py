"""The Train step: growing the forest, and asking about the columns that it leans on."""
