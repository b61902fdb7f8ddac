"""The contest between all the methods, and the model that it recommends."""
