"""Explain: why this prediction?"""
