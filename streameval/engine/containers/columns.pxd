cdef unsigned char[::1] _no_bytes
cdef int[::1] _no_ints32
cdef long long[::1] _no_ints64
cdef double[::1] _no_floats

cdef unsigned char[::1] bytes8(Py_ssize_t size=*)
cdef int[::1] ints32(Py_ssize_t size=*)
cdef long long[::1] ints64(Py_ssize_t size=*)
cdef double[::1] floats(Py_ssize_t size=*)
cdef object grown(column, Py_ssize_t size, fill=*)
