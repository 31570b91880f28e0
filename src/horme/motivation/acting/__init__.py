"""Plans that serve one desire."""
