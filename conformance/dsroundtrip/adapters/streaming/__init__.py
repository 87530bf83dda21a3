"""The reader of Mosaic's MDS datasets."""
