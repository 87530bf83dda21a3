"""What the adapters that store Arrow data share."""

from __future__ import annotations

_AS_LIST = "pyarrow.ListScalar.as_py returns a Python list"
_AS_PYTHON = "pyarrow.Scalar.as_py returns the value's Python representation"

# An array's dtype is still judged, from the stored schema.
COERCIONS = [
    {"kind": "type", "wrote": "tuple", "read": "list", "source": _AS_LIST},
    {"kind": "type", "wrote": "numpy.ndarray", "read": "list", "source": _AS_LIST},
    {"kind": "type", "wrote": "torch.Tensor", "read": "list", "source": _AS_LIST},
    {"kind": "type", "wrote": "numpy.*int*", "read": "int", "source": _AS_PYTHON},
    {"kind": "type", "wrote": "numpy.float*", "read": "float", "source": _AS_PYTHON},
    {"kind": "type", "wrote": "numpy.bool*", "read": "bool", "source": _AS_PYTHON},
    {"kind": "type", "wrote": "numpy.str_", "read": "str", "source": _AS_PYTHON},
    {"kind": "type", "wrote": "numpy.bytes_", "read": "bytes", "source": _AS_PYTHON},
]

# pyarrow refuses every torch tensor, and every image.
WITHOUT_TENSORS = ["*", "!tensors-*", "!*-tensor", "!image-*"]
