"""Facts about ARM cores, with no I/O: identity, events, metrics and cache geometry."""
