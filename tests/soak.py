"""A long run of the property tests' random streams. Build with STREAMEVAL_CHECKED=1 first.

Usage: python tests/soak.py [EVENTS]
"""

import random
import sys
import warnings
from itertools import count, islice, product

from harness import RULES, TIMINGS, WATCHED, Harness, exercise, random_events

from streameval.engine import tape
from streameval.engine.graph import edges


def main(events):
    # A bounds check that fails where no exception can be raised must not go unnoticed.
    swallowed = []
    sys.unraisablehook = swallowed.append
    warnings.filterwarnings("ignore", "the truth matches no vertex")
    done = 0
    for seed in count():
        for rule, timing in product(RULES.values(), TIMINGS.values()):
            rng = random.Random(f"{seed} {rule} {timing}")
            edges.HUB_DEGREE = rng.choice([3, 8, 1024])
            tape.EDGES_IN_CACHE = rng.choice([0, 2**14])
            harness = Harness(rule, timing, rng.choice([1, 2]), **WATCHED)
            stream = random_events(rng, vertices=rng.choice([12, 24, 40]))
            for _ in range(100):
                for event in islice(stream, 50):
                    harness.apply(event)
                    harness.monitor.quality()
                done += 50 + exercise(harness, rng, stream, steps=3)
            assert not swallowed, swallowed[0].exc_value
            if done >= events:
                print(f"{done:,} events agree with the models and the reference")
                return


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10**6)
