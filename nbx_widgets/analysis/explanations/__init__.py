"""Immutable records of why one query got its prediction."""
