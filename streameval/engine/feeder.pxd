cimport cython

from streameval.engine.pipeline cimport Pipeline
from streameval.engine.tape cimport Tape
from streameval.engine.weights.ageing cimport Ageing
from streameval.engine.weights.ledger cimport Ledger
from streameval.engine.weights.window cimport Window

cdef int _ADD, _REMOVE, _SET, _ADD_NODE, _BAD_ROW
cdef double _HEAVIEST_WEIGHT, _NOT_GIVEN, _FOREVER

cdef object _key(value)
@cython.locals(number=cython.double)
cdef double _weight(int op, weight) except? -1


@cython.final
cdef class Feeder:
    cdef Pipeline _pipeline
    cdef Ledger _ledger
    cdef bint _needs_clock
    cdef readonly bint dated
    cdef readonly long long events, late
    cdef readonly dict skipped

    cpdef bint lacks_clock(self) noexcept
    cdef void submit(self, int op, u, v, weight, time)
    cdef void advance(self, time)
    cpdef void advance_to(self, double time, bint dated)
    @cython.locals(tape=Tape)
    cpdef void apply_batch(self, batch)
    cpdef Py_ssize_t apply_until(
        self, Tape tape, Py_ssize_t start, Py_ssize_t stop, double tick, long long count,
        bint punctual,
    ) except -1
    cdef Py_ssize_t _play(
        self, Tape tape, Py_ssize_t start, Py_ssize_t stop, double tick, long long count,
        bint punctual,
    ) except -1
    @cython.locals(seconds=cython.double)
    cdef double _read_time(self, time) except? -1
    cdef void _agree_on_dates(self, bint dated)
    @cython.locals(expired=cython.bint)
    cdef void _record(self, int op, u, v, double weight, double time)
    cdef bint _dispatch(self, int op, u, v, double weight, double time) except -1
    cdef void _skip(self, str cause)
