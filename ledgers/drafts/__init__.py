"""Draft files, and keeping an open one in step with another writer."""
