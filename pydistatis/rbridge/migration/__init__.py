"""From an R script to a Python script and its tests.

`_recorder.R` notes the script's calls as R runs it. `_replay` puts them in order, has the
`forms` say each in Python, runs that, and compares it with R. `_script` writes the two files.
"""
