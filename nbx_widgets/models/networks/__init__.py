"""Feed-forward networks, and how their output is shared out among their inputs."""
