"""The judge's input, gathered from the views beside this package."""
