"""The usual study: each case has the condition or has not, and each test gives one curve."""

from roclab.analysis.parts import Design


class BinaryDesign(Design):
    """It does what every design does by default, and is used where no other is asked for."""


PART = BinaryDesign()
