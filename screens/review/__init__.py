"""The review screen: panes, form and findings over one open week."""
