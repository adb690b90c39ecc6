"""Plots and documents, made from a result alone.

`requests` names them and is quick to import. `render` makes them, and loads the libraries for it.
"""
