"""Reading a pull request from its forge. No hook may import `read`, which loads httpx."""
