"""Questions about a model, each written once against `Model`."""
