"""Many runs over seeds, purposes and settings, on Dask workers. See docs/sweeps.md."""

from horme.sweeps.running import sweep

__all__ = ["sweep"]
