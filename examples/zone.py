# ruff: noqa: RUF012
"""A task of your own: cuefit fit trials.csv --plugin zone.py --model fusion"""

from cuefit.extend import DISTANCE, OFFSET, Choice, Parameter, register


class Zone(Choice):
    """Left, centre or right: where the percept lies against a zone that counts as straight ahead."""

    stem = "zone"  # so the columns are zone and zone_<cue>
    answers = {"left": -1, "centre": 0, "right": 1}  # from the lowest percept to the highest
    synonyms = {"center": 0}
    counted = "centre"  # the figures show the share of this answer

    parameters = (
        Parameter("zone_width", DISTANCE, "width of the zone that is called the centre"),
        Parameter("zone_middle", OFFSET, "middle of that zone", neutral=0, fitted=False),
    )

    def borders(self, p):
        return [p.zone_middle - p.zone_width / 2, p.zone_middle + p.zone_width / 2]


register("zone", Zone())
