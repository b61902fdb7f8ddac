"""The whole decision in other languages, each checked in its own engine."""
