"""What the explorer can show. Each panel is one class, and one line in `PANELS`."""

from cuefit.explorer.panels.angles import Angles
from cuefit.explorer.panels.body import Body, RubberHand, Timing
from cuefit.explorer.panels.coupling import CouplingPrior
from cuefit.explorer.panels.learning import Adaptation, Remapping
from cuefit.explorer.panels.one_dimension import Continuous, Discrete
from cuefit.explorer.panels.order import TemporalOrder
from cuefit.explorer.panels.panel import Panel
from cuefit.explorer.panels.space_time import SpaceTime

PANELS: dict[str, Panel] = {
    "continuous": Continuous(),
    "discrete": Discrete(),
    "angles": Angles(),
    "space-time": SpaceTime(),
    "coupling": CouplingPrior(),
    "adaptation": Adaptation(),
    "remapping": Remapping(),
    "rubber-hand": RubberHand(),
    "body": Body(),
    "timing": Timing(),
    "order": TemporalOrder(),
}
