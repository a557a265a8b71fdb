"""What the user has chosen. An action is a function from one immutable State to the next."""
