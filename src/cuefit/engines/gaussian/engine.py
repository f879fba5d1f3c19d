"""The Gaussian engine, which runs the observer on polynomials and integrates one direction exactly."""

from dataclasses import replace

from cuefit.engines.gaussian.blend import log_blend
from cuefit.engines.gaussian.forms import forms
from cuefit.engines.gaussian.judgement import log_judgement
from cuefit.engines.gaussian.mixture import log_mixture
from cuefit.engines.general import General
from cuefit.engines.quadrature import Quadrature
from cuefit.engines.signature import Signature, Trial
from cuefit.observers.rules import RULES
from cuefit.parameters import Signal, Value
from cuefit.tasks.events import Grade
from cuefit.tasks.task import MOTOR_SD, Task


class Gaussian(Quadrature):
    @staticmethod
    def log_integral(trial: Trial, depth: Value) -> Value:
        scene, reports, verdict = trial.unpack()
        # One choice may settle both a percept and a judgement, whose confidence is then a further chance.
        if reports and isinstance(verdict, Grade) and verdict.same is not None:
            return General.log_integral(trial, depth)
        polynomials, rule = forms(scene, reports), trial.signature.setup.rule
        if verdict and not reports:
            return log_judgement(polynomials, rule, verdict, depth)
        if not rule.blends or len(polynomials.log_weights) == 1:
            return log_mixture(polynomials, rule, verdict, depth)
        if scene.folds:  # a line could pass the report several times
            return General.log_integral(trial, depth)
        return log_blend(polynomials, rule, verdict, depth)

    def has_edges(self, signature: Signature) -> bool:
        defined = self.binding.definitions
        return (
            signature.setup.rule == RULES["selection"]
            and len(signature.present) <= 2
            and any(task.continuous for task in signature.tasks)
            and all(defined.declared[name].base != MOTOR_SD.name for name in defined.varying)
        )

    def signature(
        self,
        present: tuple[Signal, ...],
        tasks: tuple[Task, ...] = (),
        tested: tuple[Signal, ...] = (),
        question: str = "",
    ) -> Signature:
        """One cue usually leaves no choice to make, and then all the decision rules can share their code."""
        signature = super().signature(present, tasks, tested, question)
        setup, p = signature.setup, signature.any_values()
        alone = max(len(present), len(tested)) == 1 and tasks and not any(task.judges for task in tasks)
        if not alone or setup.rule.blends or not setup.observer.encoding:
            return signature
        if any(len(setup.observer.accounts(p, setup.cues, [s], True)) > 1 for s in present + tested):
            return signature
        return replace(signature, setup=replace(setup, rule=RULES["averaging"]))
