"""The report: one HTML page, drawn from a memory alone, and the clips that a run films for it."""

from horme.report.camera import filming
from horme.report.reporter import Reporter, write_report

__all__ = ["Reporter", "filming", "write_report"]
