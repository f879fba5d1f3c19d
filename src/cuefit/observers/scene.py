"""Scenes that are made of others."""

from collections.abc import Sequence

from cuefit.observers.observer import Beliefs, Scene
from cuefit.parameters import Value


def asked(scene: Scene, question: str) -> Scene:
    """The scene in which "same" means yes to this question."""

    def infer(draws: Sequence[Value]) -> Beliefs:
        beliefs = scene.infer(draws)
        return beliefs._replace(common=beliefs.answers.get(question, beliefs.common))

    return scene._replace(infer=infer)


def difference(test: Scene, standard: Scene) -> Scene:
    """Two intervals as one scene, whose percept is that of the test less that of the standard."""
    split = len(test.sources)

    def infer(draws: Sequence[Value]) -> Beliefs:
        first, second = test.infer(draws[:split]), standard.infer(draws[split:])
        # A standard with one cue is compared with whichever cue the test has.
        pairs = [(a, b, next(iter(b.values()))) for a in first.estimates for b in second.estimates]
        return Beliefs(
            [a + b for a in first.log_weights for b in second.log_weights],
            [{signal: a[signal] - b.get(signal, only) for signal in a} for a, b, only in pairs],
            [a and b for a in first.common for b in second.common],
        )

    return Scene([*test.sources, *standard.sources], infer, test.folds or standard.folds)
