"""Charts and sentences as plain data, for the screen and for exports."""
