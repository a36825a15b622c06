"""Runs one workload at a time under `jax.jit`. A request and its reply are lines of JSON."""

import json
import os
import sys
import time


class Run:
    """A workload with its arrays on the device, compiled before it is timed."""

    def __init__(self, workload, sizes, files):
        arrays = workload.prepare([np.fromfile(path, dtype) for path, dtype in files])
        for path, _ in files:
            os.remove(path)
        self.workload = workload
        self.arrays = tuple(jax.device_put(array) for array in arrays)
        self.scalar = 0.0
        self.calls = {count: self.compile(sizes, count) for count in {1, workload.steps_in_a_call}}

    def compile(self, sizes, count):
        def step(t, state):
            arrays, scalar = self.workload.step(sizes, t, *state[0])
            return tuple(array.ravel() for array in arrays), jnp.float64(scalar)

        def steps(arrays, first):
            state = (arrays, jnp.float64(0))
            if count == 1:
                return step(first, state)
            return jax.lax.fori_loop(0, count, lambda t, state: step(first + t, state), state)

        # Donating the arrays lets XLA work in place, and leave alone those that do not change.
        return jax.jit(steps, donate_argnums=0).lower(self.arrays, 0).compile()

    def time(self, steps):
        started, done, most = time.perf_counter(), 0, self.workload.steps_in_a_call
        while done < steps:
            count = most if steps - done >= most else 1
            self.arrays, self.scalar = self.calls[count](self.arrays, done)
            if self.workload.waits:
                self.scalar.block_until_ready()
            done += count
        jax.block_until_ready((self.arrays, self.scalar))
        return time.perf_counter() - started


def reply(value):
    print(json.dumps(value), flush=True)


def serve():
    run = None
    for line in sys.stdin:
        match json.loads(line):
            case {"request": "load", "entry": entry, "sizes": sizes, "files": files}:
                run = None  # There may not be room for both.
                run = Run(WORKLOADS[entry], sizes, files)
                reply(None)
            case {"request": "time", "steps": steps}:
                reply(run.time(steps))
            case {"request": "save", "position": position, "file": path}:
                reply(np.asarray(run.arrays[position]).tofile(path))
            case {"request": "scalar"}:
                reply(float(run.scalar))
            case request:
                raise ValueError(request)


# The first reply says whether JAX is here.
sys.stdin.readline()
try:
    import jax
    import jax.numpy as jnp
    import numpy as np

    jax.config.update("jax_enable_x64", True)
    device = jax.devices()[0]
except Exception as error:
    reply({"Err": f"python3 cannot start it: {error!r}"})
else:
    import hydro, kernels, nas, stencils  # noqa: F401 (they register their workloads)
    from workload import WORKLOADS

    reply({"Ok": f"jax {jax.__version__} on {device.device_kind}, under jit"})
    serve()
