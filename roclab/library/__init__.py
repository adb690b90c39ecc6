"""roclab for Python programs. The public names are those of the package `roclab` itself.

`request` and `columns` turn Python's objects into what the service would receive. `running` takes
that through the pipeline, or `client` sends it to a service. Both give a `result`.
"""
