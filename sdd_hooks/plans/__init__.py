"""Plan files. Importing this package alone is cheap; the readers load the Markdown parser."""
