"""Its presence puts this folder on sys.path."""
