"""The choices of `reframe`. This module imports no numerical library, so that the command line can show them."""

from typing import Literal

ShotLayout = Literal["crop", "split", "fit"]
LayoutChoice = Literal["auto", ShotLayout]
