"""Learning with other robots: `guidance`, `signs` and `teams`. Each is imported by itself."""
