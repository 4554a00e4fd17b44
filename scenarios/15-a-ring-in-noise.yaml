# yaml-language-server: $schema=../docs/scenario.schema.json
version: 1
name: A ring in noise
description: Four accounts keep acting together among chance contacts, and are caught once.

monitor:
  rule: dengraph
  min_weight: 2
  min_neighbors: 2
  window: 10
  alerts: [cluster size >= 4 and density > 0.5]

steps:
  - say: Chance contacts do not repeat
    add: a p, p q, q b, b r, r s, s c, p s, d t, t q
    expect: {clusters: 0, alerts: {}}
  - say: Once may be chance too
    at: 2
    clique: a b c d
    expect: {clusters: 0, alerts: {}}

  - say: Twice makes the ties close
    at: 4
    clique: a b c d
    expect:
      together: a b c d
      noise_ratio: 5/9
      alerts: {cluster size >= 4 and density > 0.5: firing}
  - say: The ring goes on, and raises nothing new
    at: 6
    clique: a b c d
    add: p u, u v, v a
    expect: {clusters: 1, alerts: {}}

  - advance: 14
    expect:
      changes: [died]
      alerts: {cluster size >= 4 and density > 0.5: resolved}
