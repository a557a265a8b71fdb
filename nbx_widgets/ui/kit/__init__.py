"""What pages are drawn with: element trees, controls, the table of rows and the figure."""
