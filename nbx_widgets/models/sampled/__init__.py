"""Any other model, explained from outside by what it answers. Its parts are estimates."""
