"""Guidance without a shared language: ABIG (Barde and others, "Learning to Guide and to Be Guided")."""

from horme.social.guidance.builder import Builder
from horme.social.guidance.pair import Guidance, load
from horme.social.guidance.settings import FAST, PUBLISHED, Settings

__all__ = ["FAST", "PUBLISHED", "Builder", "Guidance", "Settings", "load"]
