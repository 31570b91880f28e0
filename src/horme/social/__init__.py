"""Learning with other robots: guidance, signs and teams."""
