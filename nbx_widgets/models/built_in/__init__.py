"""The models that are trained on a user's table, when they bring none of their own."""
