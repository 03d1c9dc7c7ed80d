"""Comparing Python's results with R's, and finding out why they differ. This needs no R."""
