package io.verbatim.mlx5.model;

import io.verbatim.softnic.model.AdapterContext;

/** What the objects of one context work with: the adapter, and the process's memory. */
record Host(Variant variant, Chip chip, AdapterContext context) {
    /** The checks of one command, such as "create a queue pair". */
    Command command(String action) {
        return new Command(context, action);
    }
}
