"""Turning experience into skills."""
