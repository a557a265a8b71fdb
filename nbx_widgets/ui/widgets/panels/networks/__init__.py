"""The panels of a network's screen."""
