"""The flat forest: growing it and predicting with it."""
