"""Episodes of practice and of life."""
