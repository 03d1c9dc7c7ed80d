"""Inverse-transform sampling, and R's random numbers draw for draw."""

from pydistatis.sampling._rrandom import RRandom

__all__ = ["RRandom"]
