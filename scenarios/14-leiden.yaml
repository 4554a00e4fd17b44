# yaml-language-server: $schema=../docs/scenario.schema.json
version: 1
name: Clusters by modularity
description: Leiden needs no triangles, and groups what is linked more than chance would have it.

monitor:
  rule: leiden

steps:
  - say: Two stars, in which a density rule sees only noise
    add: a b, a c, a d, w x, w y, w z
    expect:
      members: a b c d, w x y z
      modularity: 1/2  # 1 - 2 * (6/12)^2

  - say: One edge between them is less than chance
    add: a w
    expect:
      changes: []
      modularity: 5/14  # 6/7 - 2 * (7/14)^2

  - say: A member goes where most of its weight is
    add: d x, d y
    expect:
      members: a b c, d w x y z
      ids: {a: 0, d: 1}
      modularity: 2/9  # 7/9 - (6/18)^2 - (12/18)^2

  - say: Every cluster is connected, and a vertex alone is noise
    add_node: z
    remove: w z
    expect:
      members: a b c, d w x y
      roles: {z: outlier, w: core}
      modularity: 7/32  # 6/8 - (6/16)^2 - (10/16)^2
