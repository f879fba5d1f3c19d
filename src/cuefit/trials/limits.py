"""How much cuefit will read. Each limit is far above real use, and is checked before the slow work."""

from cuefit.errors import InputError

LIMITS = {
    "bytes": 500_000_000,
    "bytes of workbook": 100_000_000,
    "bytes of JSON": 200_000_000,
    "cells": 100_000_000,  # of a file that is packed, or whose records need not share their fields
    "rows": 5_000_000,
    "columns": 1_000,
    "stimulus columns": 32,
}
LARGEST_NUMBER = 1e100  # its square is still finite
LARGEST_COUNT = 1_000_000_000


def check_limit(place: str, amount: int, unit: str) -> None:
    if amount > LIMITS[unit]:
        raise InputError(
            f"{place}: {amount:,} {unit} is over the limit of {LIMITS[unit]:,}. Read a part at a time."
        )
