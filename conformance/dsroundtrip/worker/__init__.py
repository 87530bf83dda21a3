"""What runs inside a cell. It may import only the standard library of Python 3.9, numpy and `dsroundtrip.core`."""
