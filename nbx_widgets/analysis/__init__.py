"""What can be asked of a model, written once, against the protocols in `models`."""
