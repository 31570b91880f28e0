"""Several robots, one purpose: section VII-E of Baldassarre et al. (2024), on PettingZoo's parallel API."""

from horme.social.teams.team import Team

load = Team.load

__all__ = ["Team", "load"]
