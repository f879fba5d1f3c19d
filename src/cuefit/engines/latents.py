"""The means of what an observer computes on a trial, over its noise and given its answers.

This is a Gaussian sum filter's measurement update (Sorenson & Alspach 1971). In each small cell of the noise,
the reported percepts and the latent variables are jointly normal, so a report reweights the cells and moves
the means within them. That holds for an exact report with no motor noise too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engines.cells import ball_variance, component, conditions, given_reports, reported, sigma_points
from cuefit.engines.lapses import log_factors, unlapsed_subsets
from cuefit.engines.nodes import sum_over_nodes
from cuefit.engines.signature import Signature, Trial
from cuefit.engines.wrapping import unbroken
from cuefit.observers.encoding import to_common_frame
from cuefit.observers.extremes import extremes
from cuefit.observers.rules import Condition, Option, belief
from cuefit.observers.scene import Beliefs, Scene, difference
from cuefit.observers.trigonometry import unit_vector
from cuefit.parameters import NOBODY, Signal, Value, Values, suffixed
from cuefit.tasks.events import Judgement, Verdict
from cuefit.values import dot, rescaled

NARROWEST = 1e-12  # variance of a report in a cell, as a share of all the percepts' there

Read: TypeAlias = Callable[[Values, Beliefs, Callable[[Sequence[Value]], Value]], Value]
SceneOf: TypeAlias = Callable[[int, Signature, Sequence[Value], Sequence[Value]], Scene]


class Latent(NamedTuple):
    """Something that the observer computes. `read` takes the parameters, the beliefs and the rule's blend."""

    name: str
    read: Read
    signal: Signal = NOBODY  # the one whose estimate it is, if it is one signal's
    dimension: str | None = None  # None for a probability


@cache
def latents_of(signature: Signature) -> list[Latent]:
    """List those that the observer has on such a trial. With two intervals, they are the standard's."""
    setup, observer = signature.setup, signature.setup.observer
    fused, segregated = extremes(observer, signature.any_values(), setup.cues, setup.signals)
    perceived = list(filter(observer.perceives, signature.present))
    listed = [
        Latent(f"posterior_{question or 'common'}", partial(_posterior, question))
        for question in ["", *observer.questions[1:]]
    ]
    if fused is not None:
        for dimension, signal in {signal.dimension: signal for signal in perceived}.items():
            listed.append(
                Latent(suffixed("fused", dimension), partial(_fused, fused, signal), NOBODY, dimension)
            )
    for signal in perceived:
        if segregated is not None:
            read = partial(_estimate, segregated, signal)
            listed.append(Latent(f"segregated_{signal.name}", read, signal, signal.dimension))
        listed.append(Latent(f"percept_{signal.name}", partial(_percept, signal), signal, signal.dimension))
    return listed


def _posterior(question: str, p: Values, beliefs: Beliefs, blend: object) -> Value:
    return belief(beliefs.log_weights, beliefs.answers.get(question, beliefs.common))


def _estimate(hypothesis: int, signal: Signal, p: Values, beliefs: Beliefs, blend: object) -> Value:
    """With one cue, an observer may have only one hypothesis left, which then stands for all."""
    return beliefs.estimates[min(hypothesis, len(beliefs.estimates) - 1)][signal]


def _fused(hypothesis: int, signal: Signal, p: Values, beliefs: Beliefs, blend: object) -> Value:
    own = _estimate(hypothesis, signal, p, beliefs, blend)
    return to_common_frame(p.within(signal.dimension), signal.cue, own)


def _percept(signal: Signal, p: Values, beliefs: Beliefs, blend: Callable[[Sequence[Value]], Value]) -> Value:
    return blend([each[signal] for each in beliefs.estimates])


def views(signature: Signature) -> list[tuple[int, Signature]]:
    """Give the scenes that a case needs, each with its interval. The first has the latent variables.

    A second is the test interval, or the same interval as it is seen under a question with its own prior.
    """
    plain = replace(signature, tasks=(), tested=(), question="", stand_ins=())
    if signature.tested:
        return [(0, plain), (1, replace(plain, present=signature.tested))]
    return [(0, plain), *([(0, replace(signature, tasks=()))] if signature.question else [])]


def depth_for(signature: Signature) -> np.int32:
    """Cells must be smallest where a continuous report picks out a thin slice, and where noise wraps."""
    sources, exact = len(signature.present) + len(signature.tested), sum(t.on_scale for t in signature.tasks)
    return np.int32(5 + min(exact, 2) + (sources > 2) + bool(signature.setup.period))


def own_scene(
    number: int, signature: Signature, parameters: Sequence[Value], stimuli: Sequence[Value]
) -> Scene:
    return signature.scene(parameters, stimuli, merge=False)


def kernel(
    signature: Signature, packed: jax.Array, depth: Value, scene_of: SceneOf = own_scene
) -> list[Value]:
    """Give the chance that all the answers were lapses, and what each latent's mean has from the rest.

    With no answers, those are 0 and the plain means. Each latent has two rows: on a circle its cosine and
    its sine, and otherwise itself and 0.
    """
    parameters, data = signature.unpack(packed)
    scenes = [
        scene_of(number, view, parameters[at * len(view.varying) :], data[at * len(signature.present) :])
        for number, (at, view) in enumerate(views(signature))
    ]
    scenes = [_settled(scene) for scene in scenes]
    answered = difference(scenes[1], scenes[0]) if signature.tested else scenes[-1]
    size, subsets = len(answered.sources), unlapsed_subsets(len(signature.tasks))[bool(signature.tasks) :]
    offsets, variance = sigma_points(size)[0], ball_variance(size, depth)

    def in_cell(node: Sequence[Value], _: Value) -> list[list[Value]]:
        draws = [
            jnp.sqrt(1 - variance) * x + jnp.sqrt(variance) * y for x, y in zip(node, offsets, strict=True)
        ]
        beliefs = answered.infer(draws)
        own = beliefs if answered is scenes[0] else scenes[0].infer(draws[size - len(scenes[0].sources) :])
        trials = (Trial(signature, subset, parameters, data) for subset in subsets)
        return [list(map(sum, zip(*_options(each, beliefs, own, size), strict=True))) for each in trials]

    rows = sum(1 + _is_angle(signature, each) for each in latents_of(signature))
    like = [[packed[0], jnp.zeros((rows, packed.shape[1]))]] * len(subsets)
    masses, sums = zip(*sum_over_nodes(in_cell, like, size, depth), strict=True)
    lapsed, *factors = _shares(signature, parameters, data)
    scale = 1 / (lapsed + dot(factors, masses))
    means = iter(jnp.asarray(dot(factors, sums) * scale))
    pairs = [
        (next(means), next(means) if _is_angle(signature, x) else 0 * scale) for x in latents_of(signature)
    ]
    return [lapsed * scale, *(row for pair in pairs for row in pair)]


def _settled(scene: Scene) -> Scene:
    return scene._replace(infer=lambda draws: scene.infer(draws).settled())


def _shares(signature: Signature, parameters: Sequence[Value], data: Sequence[Value]) -> list[Value]:
    """Weigh each subset of the answers that may be no lapses, beginning with the empty one."""
    if not signature.tasks:
        return [0.0, 1.0]
    p = signature.values(parameters)
    logs = log_factors(signature, data, p.lapse, p.get("pile_rate", default=0))
    return rescaled(logs)[1]


def _options(trial: Trial, beliefs: Beliefs, own: Beliefs, size: int) -> Iterator[tuple[Value, Value]]:
    """For each way to decide in one cell, give the chance of the answers, and that times each latent."""
    signature, (reports, verdict), weights = trial.signature, trial.events(), sigma_points(size)[1]
    period = signature.setup.period

    def cell_mean(value: Value) -> Value:
        return (weights * value).sum(axis=-2) if jnp.ndim(value) > 1 else value

    zero = weights * 0 + jnp.zeros_like(trial.data[0])
    for option in signature.setup.rule.exact_options(beliefs):
        percepts = [jnp.asarray(unbroken(reported(each, option, beliefs) + zero, period)) for each in reports]
        origins = [percept[0] for percept in percepts]
        latents = jnp.stack([row + zero for row in _rows(trial, option, own)])
        centred = [percept - origin for percept, origin in zip(percepts, origins, strict=True)]
        least = NARROWEST * sum(cell_mean(x * x) for x in centred) + 1e-100
        for given in _ways(option, beliefs, verdict):
            mass, moments = component(cell_mean, [*centred, latents], given, least)
            log_chance, moments = given_reports(reports, origins, moments, least, period)
            chance = mass * jnp.exp(log_chance) + zero[0]
            yield chance, chance * moments.means[-1]


def _ways(option: Option[Condition], beliefs: Beliefs, verdict: Verdict | None) -> list[list[Condition]]:
    """List the sets of conditions that lead to a verdict. An order is seen, or else the pair seems one."""
    if not isinstance(verdict, Judgement) or verdict.sign is None:
        return [conditions(option, beliefs, verdict)]
    (asynchrony,), sign, guess = beliefs.estimates[-1].values(), verdict.sign, verdict.guess
    unseen = verdict.same if guess is None else jnp.where(sign > 0, guess, 1 - guess)
    return [
        [*conditions(option, beliefs, Judgement(1.0)), unseen],
        [*conditions(option, beliefs, Judgement(0.0)), 1.0 * (sign * asynchrony > 0)],
    ]


def _rows(trial: Trial, option: Option[Condition], own: Beliefs) -> Iterator[Value]:
    signature = trial.signature
    p, setup = signature.values(trial.parameters), signature.setup

    def blend(estimates: Sequence[Value]) -> Value:
        """With two intervals, there is an option for each pair of their hypotheses."""
        return option.blend([*estimates] * (len(option.weights) // len(estimates)))

    for latent in latents_of(signature):
        value = latent.read(p, own, blend)
        if setup.period and _is_angle(signature, latent):
            yield from unit_vector(value, setup.period)
        else:
            yield jnp.exp(value) if latent.dimension in setup.log_dimensions else value


def _is_angle(signature: Signature, latent: Latent) -> bool:
    return bool(signature.setup.period) and latent.dimension is not None
