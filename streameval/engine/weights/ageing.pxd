cimport cython

from streameval.engine.weights.ledger cimport Ledger
from streameval.engine.containers.maxtree cimport MaxTree
from streameval.engine.pipeline cimport Pipeline

cdef double _HALF_LIVES_PER_ERA, _FIRST_UNIT


cdef class Ageing(Ledger):
    cdef double _half_life, _forget_below
    cdef MaxTree _lightest

    cdef void advance(self, double time)
    cdef double _unit_at(self, double time) noexcept
    cdef double stored(self, double weight, double time) noexcept
    cdef void _commit(self, int edge, double before)
    @cython.locals(edge=cython.int)
    cdef void _rebase(self, double factor)
