"""Files of arrays, such as NumPy's, HDF5 and MATLAB's."""
