"""The Train step: is it working?"""
