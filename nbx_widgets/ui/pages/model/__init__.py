"""Model: can I trust it?"""
