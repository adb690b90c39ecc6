"""A plot as a list of paths and texts, and a painter for each format.

Laying a plot out once, in points, gives the same picture in every format, as vectors inside the
PDF report too. It also makes a panel cheap: a matplotlib Axes for each of twelve would cost as
much as twelve plots.
"""
