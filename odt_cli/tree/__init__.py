"""The fitted tree: predict, recount, save, draw. It knows nothing of the search."""
