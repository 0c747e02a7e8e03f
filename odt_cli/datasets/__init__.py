"""Named datasets, file readers and the encoding of columns."""
