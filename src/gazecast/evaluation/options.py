"""The choices that scoring offers. This module imports no numerical library, so that the command line can use it."""

from typing import Literal

from gazecast.options import Scale

ConventionName = Literal["gazecast", "mit", "omniavs"]
MapScale = Literal["auto", Scale]
