"""Python types for the R values that NumPy, pandas and xarray have no place for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydistatis._errors import InputError, listing
from pydistatis.rvalues._tree import Node, classes


class RList(Mapping[Any, Any]):
    """An R list: a mapping that keeps its order, its class and its other attributes.

    An entry's key is its name. One with no name, or with the name of an earlier entry, has its
    position (from 0) for a key. Any entry can be looked up by position.

    Parameters
    ----------
    values : sequence
    names : sequence of str, optional
    attributes : dict of Node, optional

    Examples
    --------
    >>> from pydistatis.rvalues import RList
    >>> dict(RList([1, 2, 3], names=["a", "b", "a"]))
    {'a': 1, 'b': 2, 2: 3}
    """

    def __init__(
        self,
        values: Sequence[Any],
        names: Sequence[str | None] | None = None,
        attributes: dict[str, Node] | None = None,
    ) -> None:
        if names is not None and len(names) != len(values):
            raise InputError(f"a list of {len(values)} entries has {len(names)} names")
        self.names = None if names is None else tuple(names)
        self._values = tuple(values)
        self._attributes = attributes or {}
        self._places: dict[Any, int] = {}
        for place, name in enumerate(self.names or [None] * len(values)):
            self._places[name if name and name not in self._places else place] = place

    @property
    def r_class(self) -> tuple[str, ...]:
        """The list's class in R."""
        return classes(self._attributes) or ("list",)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int) and -len(self) <= key < len(self):
            return self._values[key]
        return self._values[self._places[key]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<R {self.r_class[0]} of {len(self)}: {listing(self, 20)}>"


@dataclass(frozen=True, repr=False)
class RObject:
    """A function, environment, formula or S4 object, or data that could not be read.

    One from a session can be passed back to R.

    Attributes
    ----------
    problem : str or None
        Why it could not be read, if it is data.

    Examples
    --------
    >>> from pydistatis.rvalues import Node, to_python
    >>> to_python(Node("closure"))
    <R closure>
    """

    _node: Node
    problem: str | None = None

    @property
    def r_class(self) -> tuple[str, ...]:
        """The object's class in R, or its type where the class is not known."""
        return classes(self._node.attributes) or (self._node.type,)

    def __repr__(self) -> str:
        why = f" that cannot be read: {self.problem}" if self.problem else ""
        return f"<R {self.r_class[0]}{why}>"


class TypedNA(float):
    """A lone ``NA_integer_`` or ``NA_character_``: a NaN that goes back to R with its type."""

    type: str

    def __new__(cls, type: str) -> Self:
        missing = super().__new__(cls, "nan")
        missing.type = type
        return missing

    def __reduce__(self) -> tuple[Any, ...]:
        return TypedNA, (self.type,)

    def __repr__(self) -> str:
        return f"NA_{self.type}_"
