"""Facts about a diff that may show a shortcut. They refuse nothing: a reviewer judges them."""
