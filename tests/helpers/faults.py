"""Sound samples to plant faults in, and summaries of what `check_landmarks` finds."""

import numpy as np

import kendall_ext as ke
from helpers.reference import reposed


def skulls(n=40, k=15, m=3, seed=1):
    """Rigid shapes of about one size, away from the origin."""
    template, rng = (
        np.random.default_rng(seed).normal(size=(k, m)),
        np.random.default_rng([seed, n]),
    )
    X = ke.preshape(reposed(template + rng.normal(0, 0.04, (n, k, m))))
    return 100 * rng.lognormal(0, 0.1, (n, 1, 1)) * X + 200


def hands(rng, n):
    """One gesture of a jointed hand with 21 landmarks, held with a long-tailed error."""
    bends = rng.choice([0.1, 0.6, 1.2], 5)[:, None] + rng.normal(0, 0.1, (5, 3))
    bends = bends + rng.lognormal(-2.5, 0.6, (n, 1, 1)) * rng.normal(size=(n, 5, 1))
    angles, fan = np.cumsum(bends, axis=2), np.array([-0.9, -0.3, 0, 0.25, 0.5])
    ray = np.stack([np.sin(fan), np.cos(fan), 0 * fan], axis=1)[:, None]
    bones = np.cos(angles)[..., None] * ray + np.sin(angles)[..., None] * [0, 0, 1]
    knuckles = np.broadcast_to(ray * np.array([0.4, 1, 1, 0.95, 0.9])[:, None, None], (n, 5, 1, 3))
    steps = np.concatenate([knuckles, bones * np.array([0.4, 0.25, 0.2])[:, None]], axis=2)
    X = np.concatenate([np.zeros((n, 1, 3)), np.cumsum(steps, axis=2).reshape(n, 20, 3)], axis=1)
    return X + rng.normal(0, 0.01, X.shape)


def named(report, *kinds):
    return [(f.index, f.landmarks) for f in report.of_kind(*kinds)]


def grave(report):
    return [(f.kind, f.index) for f in report if f.grave]
