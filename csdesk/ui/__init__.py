"""The window. It shows what the engine works out, and computes nothing itself."""
