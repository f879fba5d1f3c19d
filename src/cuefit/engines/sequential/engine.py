"""The engine for learners. On each trial, a forecast from the trials before stands in for the observer."""

from dataclasses import replace

import numpy as np

from cuefit.binding.binding import NO_POINT, Binding, Table
from cuefit.dual import plain
from cuefit.engines.cases import Cases
from cuefit.engines.engine import Engine
from cuefit.engines.gaussian.engine import Gaussian
from cuefit.engines.sequential.history import History
from cuefit.engines.sequential.sequence import learner_of
from cuefit.tasks import task_parameters
from cuefit.tasks.task import Percepts


class Sequential(Gaussian):
    method = "what had been learned was followed from trial to trial by a Gaussian filter"

    def __init__(self, binding: Binding) -> None:
        Engine.__init__(self, binding)
        self.history, self.contexts = History(self.template, binding), np.arange(binding.contexts.size)[None]
        defined, forecast = binding.definitions, learner_of(self.template).forecast
        read = [
            x
            for x, each in defined.declared.items()
            if forecast.reads_parameters or each.base in task_parameters()
        ]
        self._passed_on = [name for name in defined.varying if name in read]
        self.template = replace(
            self.template,
            setup=replace(self.setup, observer=forecast),
            varying=(*self._passed_on, *forecast.names(self.history.state_names, self.setup.signals)),
            constants=tuple((name, value) for name, value in defined.neutral.items() if name in read),
        )

    def table(self, points: np.ndarray, cases: Cases | None = None) -> Table:
        own = self.binding.parameters(*self.binding.at(points, differentiate=cases is not None))
        table = self.history.forecast(own, max(x.contexts.max() for x in cases.groups) if cases else None)
        invalid = np.isnan([plain(value).min(axis=1) for value in own.values()]).any(axis=0)
        own["lapse"] = own["lapse"] + np.where(invalid, np.nan, 0)[:, None]
        table |= {name: own[name][:, self.binding.contexts[0]] for name in self._passed_on}
        return {name: table[name] for name in self.template.varying}

    def states(self) -> dict[str, np.ndarray]:
        return self.history.states(self.binding.parameters(NO_POINT[None]))

    def run(self, rng: np.random.Generator, question: str) -> Percepts:
        p = self.binding.by_trial()
        outputs = self.history.simulate(self.binding.parameters(NO_POINT[None]), p.motor_sd, rng)
        return Percepts(outputs[:-2], outputs[:-2], outputs[-2], outputs[-1], p, rng)
