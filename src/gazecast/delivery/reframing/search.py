"""The best run of framings through a shot: Viterbi's algorithm, with a least time between cuts."""

from typing import NamedTuple

import numpy as np

from gazecast.geometry import Array

_CUT = 255  # in place of a predecessor's place


class Transitions(NamedTuple):
    """How one state may follow another, and what that costs."""

    predecessors: Array  # (states, few): those that lead to each without a cut, itself included
    step_costs: Array  # (states, few); infinite for a place that is not used
    cut_costs: Array  # (from, to)


def best_states(values: Array, transitions: Transitions, shortest: int) -> tuple[Array, Array]:
    """The state at each step that gives the highest sum of `values` (steps, states) less the costs, and the cuts.

    Cuts lie at least `shortest` steps from each other and from both ends. The second array says of each step whether
    a cut leads to it.
    """
    predecessors, step_costs, cut_costs = transitions
    steps, count = values.shape
    # A row for each age of the current shot, in steps. The last row stands for every age from `shortest` on.
    best = np.full((shortest, count), -np.inf, np.float32)
    best[0] = values[0]
    choices = np.zeros((steps, shortest, count), np.uint8)
    was_old = np.zeros((steps, count), bool)  # whether the last row came from itself
    cut_from = np.zeros((steps, count), np.int16)
    dearest_cut = cut_costs.max()
    for step in range(1, steps):
        arriving = best[:, predecessors] - step_costs
        choice = arriving.argmax(axis=2)
        going_on = np.take_along_axis(arriving, choice[..., None], axis=2)[..., 0]
        cutting = np.full(count, -np.inf, np.float32)
        if step >= shortest:
            worthy = np.flatnonzero(best[-1] >= best[-1].max() - dearest_cut)  # no other can be the best to leave
            leaving = best[-1, worthy, None] - cut_costs[worthy]
            cut_from[step], cutting = worthy[leaving.argmax(axis=0)], leaving.max(axis=0)
        best = np.vstack([cutting, going_on[:-1]])
        choices[step, 0], choices[step, 1:] = _CUT, choice[:-1]
        old = was_old[step] = going_on[-1] >= best[-1]
        best[-1, old], choices[step, -1, old] = going_on[-1, old], choice[-1, old]
        best += values[step]
        best -= best.max()  # so that float32 stays exact enough

    states, cuts = np.zeros(steps, int), np.zeros(steps, bool)
    age = min(steps, shortest) - 1
    states[-1] = best[age].argmax()
    for step in range(steps - 1, 0, -1):
        state = states[step]
        place = choices[step, age, state]
        if place == _CUT:
            states[step - 1], cuts[step], age = cut_from[step, state], True, shortest - 1
        else:
            states[step - 1] = predecessors[state, place]
            if not (age == shortest - 1 and was_old[step, state]):
                age -= 1
    return states, cuts
