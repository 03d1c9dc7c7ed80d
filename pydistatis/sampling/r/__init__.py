"""R's random stream, draw for draw."""

from pydistatis.sampling.r._rrandom import RRandom

__all__ = ["RRandom"]
