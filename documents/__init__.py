"""Files that people write: the YAML tree, its reader, writer and merge, and result records."""
