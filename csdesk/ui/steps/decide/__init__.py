"""The Decide step: what do I do, what does it save, and how sure is that?"""
