"""The screen. Only this package imports ipywidgets, bqplot and anywidget."""
