from dataclasses import dataclass
@dataclass(frozen=True)
class Search:
    candidates: int
    steps: int
    rate: float
@dataclass(frozen=True)
class Settings:
    rounds: int = 1000
    varied_rounds: int = 3000
    rate: float = 1e-3
    perspectives: int = 8
    pooled: bool = True
    training: Search = Search(1, 8, 0.05)
    speaking: Search = Search(2, 30, 0.05)
    decay: float = 0.0
    anneal: float = 0.0
    heat: float = 1.0
    base: float = 1.0
FAST=Settings()
PUBLISHED=Settings()
