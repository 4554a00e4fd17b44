"""From a file, a table or a topic to checked batches of events.

A reading is right, or it stops with the cause and the options that settle it. Input flows one way:

1. `formats` turn bytes into a table of `cells`.
2. `layout` settles which column plays which role. `search` and `timing` go by what `columns` sees
   in each, and anything but one answer leads to one of the `refusals`.
3. `selection` leaves out the rows that the user does not want.
4. `converter` makes events of the rest. It reads numbers and dates with `notations`.
5. `decoder` drives those two, and stops at a bad row or at one of the `doubts`.
6. `sources` hand the events out in the order in which they apply.
"""
