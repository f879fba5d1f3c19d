"""The transform, the priors and the importance sampler, against closed forms and sums."""

import numpy as np
import pytest
from common import NORMAL, normal_trials
from scipy import integrate, special, stats

import cuefit as cf
from cuefit.bayes.approximate import MultivariateNormal, importance_sample
from cuefit.bayes.posterior import Posterior
from cuefit.bayes.priors import priors_of
from cuefit.binding.binding import Binding
from cuefit.binding.space import FreeParameter, Space
from cuefit.binding.transform import Transform
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions
from cuefit.optimize.search import search

LINKS, UNITS = ["linear", "log", "logit"], [4, 2, 1]
VALUES = np.array([[-3, 0.1, 0.02], [5, 30, 0.7]])


def test_without_a_margin_the_links_are_the_usual_ones():
    expected = [VALUES[:, 0] / 4, np.log(VALUES[:, 1] / 2), special.logit(VALUES[:, 2])]
    assert Transform(LINKS, UNITS).forward(VALUES) == pytest.approx(np.transpose(expected))


@pytest.mark.parametrize("margin", [0, 0.01])
def test_the_inverse_and_the_jacobian_agree_with_the_link(margin):
    transform = Transform(LINKS, UNITS, margin)
    linked = transform.forward(VALUES)
    assert transform.inverse(linked) == pytest.approx(VALUES)
    differences = (transform.inverse(linked + 1e-6) - transform.inverse(linked - 1e-6)) / 2e-6
    assert transform.jacobian(VALUES) == pytest.approx(differences)


@pytest.mark.parametrize("size", [1, 6, 20])
def test_starts_begin_in_the_middle_and_reach_every_quarter_of_each_range(size):
    space = Space([FreeParameter(str(index), "linear", 1, (-9, 9), (0, 4), None) for index in range(size)])
    starts = space.to_values(space.starts(32))
    assert starts[0] == pytest.approx(2)
    assert all(set(np.floor(column)) == {0, 1, 2, 3} for column in starts.T)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("normal(1, 2)", stats.norm(1, 2)),
        ("lognormal(3, 0.5)", stats.lognorm(0.5, scale=3)),
        ("gamma(2, 4)", stats.gamma(2, scale=1 / 4)),
        ("beta(2, 5)", stats.beta(2, 5)),
        ("uniform(0.25, 9)", stats.uniform(0.25, 8.75)),
        ("loguniform(0.1, 2)", stats.loguniform(0.1, 2)),
    ],
)
def test_a_prior_is_its_distribution_cut_off_at_the_bounds(text, meant):
    (prior,) = priors_of([FreeParameter("x", "log", 1, (0.2, 4), (1, 2), None)], {"x": text})
    mass, _ = integrate.quad(meant.pdf, 0.2, 4, points=[0.25, 1, 2])
    values = np.array([0.3, 0.9])
    assert str(prior) == text
    assert prior.bounds == pytest.approx(np.clip((0.2, 4), *meant.support()))
    assert np.exp(prior.log_density(values)) == pytest.approx(meant.pdf(values) / mass)


def test_the_posteriors_gradient_is_that_of_its_density():
    model = NORMAL.replace(params={**NORMAL.params, "lapse": cf.Free()})
    objective = Objective(Binding(model, normal_trials(30), fitting=True))
    posterior = Posterior(objective, search(objective, FitOptions()), {"sigma_x": "gamma(2, 1)"})
    position, steps = np.array([[0.4, -1.2]]), 1e-4 * np.eye(2)
    differences = (posterior.density(position + steps)[0] - posterior.density(position - steps)[0]) / 2e-4
    assert posterior.density(position)[1][0] == pytest.approx(differences, rel=1e-5)


@pytest.mark.parametrize("size", [1, 5])
def test_importance_sampling_finds_the_integral_from_a_poor_proposal(size):
    def density(points):
        return 3 + stats.norm.logpdf(points, 1, 0.5).sum(axis=1), 4 * (1 - points)

    sample = importance_sample(density, MultivariateNormal(np.zeros(size), 2 * np.eye(size)), 2000, 1000)
    assert sample.error < 0.03
    assert sample.log_total == pytest.approx(3, abs=3 * sample.error)
