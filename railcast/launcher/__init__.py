"""Starting Railcast: one process, or all of them under supervision."""
