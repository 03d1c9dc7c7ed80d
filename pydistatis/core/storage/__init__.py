"""The ways to hold tables, behind the one protocol that DISTATIS uses (protocol.py).

stack.py holds whole matrices, from memory, files or Dask; factors.py holds sorts, ranks and blocks
as their variables; incomplete.py holds matrices whose gaps were filled.
"""
