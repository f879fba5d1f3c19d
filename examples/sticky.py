"""An observer that learns: cuefit fit trials.csv --plugin sticky.py --model sticky"""

from cuefit.extend import PROBABILITY, RATE, Learner, Parameter, register


class Sticky(Learner):
    """Each percept is drawn toward a running mean of the earlier measurements."""

    parameters = (
        Parameter("pull", PROBABILITY, "weight of the running mean in a percept"),
        Parameter("rate", RATE, "weight of the last trial in the running mean"),
    )
    gaussian = True  # it is linear in its state and its measurements, which makes the filter exact

    def initial(self, p, cues):
        return {"mean": 0.0}

    def learn(self, p, state, x):
        percepts = {cue: own + p.pull * (state["mean"] - own) for cue, own in x.items()}
        latest = sum(x.values()) / len(x)
        return percepts, {"mean": state["mean"] + p.rate * (latest - state["mean"])}


register("sticky", Sticky())
