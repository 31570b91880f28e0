"""The contexts in which each desire pays, found by replaying stored experience."""

from horme.motivation.contexts.finding import Account, Context, find_contexts

__all__ = ["Account", "Context", "find_contexts"]
