"""The Prune step: how small can it be?"""
