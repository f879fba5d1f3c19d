"""The old place of the verdict."""

from cuefit.analyses.fit.verdict import judge

__all__ = ["judge"]
