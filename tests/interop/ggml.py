"""ggml's CPU operators, through its C interface."""

import ctypes
from ctypes import c_bool, c_float, c_int, c_int64, c_size_t, c_void_p

import numpy as np

F32, I32 = 0, 26
QUANTISED = {"q4_0": 2, "q8_0": 8, "q4_k": 12}


class _Parameters(ctypes.Structure):
    _fields_ = (("bytes", c_size_t), ("memory", c_void_p), ("no_allocation", c_bool))


class Ggml:
    def __init__(self, path):
        self._library = ctypes.CDLL(str(path))
        self._context = self._call("init", _Parameters(1 << 26, None, False))

    def _call(self, name, *arguments, gives=c_void_p):
        function = getattr(self._library, f"ggml_{name}")
        function.restype = gives
        result = function(*(c_float(each) if isinstance(each, float) else each for each in arguments))
        return c_void_p(result) if gives is c_void_p else result

    def apply(self, operator, *arguments):
        return self._call(operator, self._context, *arguments)

    def tensor(self, values, kind=None):
        """With a `kind`, ggml quantises the values."""
        sides = (c_int64 * values.ndim)(*reversed(values.shape))
        made = self.apply(
            "new_tensor", QUANTISED[kind] if kind else F32 if values.dtype.kind == "f" else I32, values.ndim, sides
        )
        source, place = c_void_p(values.ctypes.data), self._call("get_data", made)
        if kind:
            self._call("quantize_chunk", c_int(QUANTISED[kind]), source, place, *map(c_int64, (0, *values.shape)), None)
        else:
            ctypes.memmove(place, source, values.nbytes)
        return made

    def bytes_of(self, tensor):
        return np.frombuffer(
            ctypes.string_at(self._call("get_data", tensor), self._call("nbytes", tensor, gives=c_size_t)), "u1"
        )

    def computed(self, tensor, dtype="f4"):
        graph = self.apply("new_graph")
        self._call("build_forward_expand", graph, tensor)
        assert self._call("graph_compute_with_ctx", self._context, graph, 1, gives=c_int) == 0
        return self.bytes_of(tensor).view(dtype)
