"""The register of workloads, by the names of their entries."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Workload:
    #: Takes the sizes, the step's number and the flat arrays. Returns the next arrays and a scalar.
    step: Callable
    #: A lone kernel has one, or XLA would hoist it out of the loop. So has a long step.
    steps_in_a_call: int = 1
    #: Whether the host waits for each step, as it does for jacc's.
    waits: bool = False
    #: Puts NumPy's arrays into the form that suits JAX, before the clock starts.
    prepare: Callable = lambda arrays: arrays


WORKLOADS = {}


def workload(**settings):
    def register(step):
        WORKLOADS[step.__name__] = Workload(step, **settings)
        return step

    return register
