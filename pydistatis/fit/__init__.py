"""The DISTATIS fit and its labelled results."""

from pydistatis.fit._distatis import distatis
from pydistatis.fit._result import DistatisResult

__all__ = ["DistatisResult", "distatis"]
