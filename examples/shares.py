"""Writes shares.csv: three days of made-up accounts that share links, with one ring among them."""

import csv
import random
from pathlib import Path

DAY = 86_400
RING = [f"account{number}" for number in (17, 58, 93, 121, 164)]

rng = random.Random(1)
rows = [
    (
        rng.randrange(1, 3 * DAY),
        f"account{rng.randrange(200)}",
        f"link{int(rng.paretovariate(0.5))}",
    )
    for _ in range(3000)
]
for number in range(4):  # on the second day, the ring shares four links, each within half a minute
    start = DAY + rng.randrange(DAY // 2)
    rows += [(start + rng.randrange(30), account, f"offer{number}") for account in RING]

with Path("shares.csv").open("w", newline="") as file:
    csv.writer(file).writerows([("time", "account", "link"), *sorted(rows)])
