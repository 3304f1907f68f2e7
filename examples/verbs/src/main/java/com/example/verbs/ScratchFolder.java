package com.example.verbs;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A temporary folder for a demonstration's files. It is removed on Ctrl-C too. */
public final class ScratchFolder implements AutoCloseable {
    private final Path path;

    public ScratchFolder() throws IOException {
        path = Files.createTempDirectory("verbatim-example");
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    public Path path() {
        return path;
    }

    @Override
    public void close() {
        File folder = path.toFile();
        // On Ctrl-C another thread may still be adding files, until the folder has gone.
        for (int tries = 0; tries < 100 && !folder.delete(); tries++) {
            File[] files = folder.listFiles();
            for (File file : files == null ? new File[0] : files) {
                boolean _ = file.delete();
            }
        }
    }
}
