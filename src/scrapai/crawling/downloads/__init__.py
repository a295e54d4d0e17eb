"""The files of fields with `download`. Nothing here is imported unless a config has one."""
