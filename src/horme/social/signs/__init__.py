"""Signs: two agents invent drawings for what they see, and robots ask each other for goals with them."""

from horme.social.signs.asking import Envoy
from horme.social.signs.game import Game, load
from horme.social.signs.referents import Referents, digits, one_hot, pictures, vectors
from horme.social.signs.settings import FAST, PUBLISHED, Search, Settings

__all__ = [
    "FAST",
    "PUBLISHED",
    "Envoy",
    "Game",
    "Referents",
    "Search",
    "Settings",
    "digits",
    "load",
    "one_hot",
    "pictures",
    "vectors",
]
