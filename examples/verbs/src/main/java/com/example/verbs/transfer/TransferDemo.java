package com.example.verbs.transfer;

import com.example.verbs.ScratchFolder;
import io.verbatim.Device;
import io.verbatim.Listener;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** The two ends as commands, and both at once on a made-up file. */
public final class TransferDemo {
    private static final int MARK_EVERY_BYTES = 100_003;

    private TransferDemo() {
    }

    public static void offer(Device device, Path file, InetSocketAddress address) throws InterruptedException {
        try (FileSender sender = new FileSender(device, file); Listener listener = device.listen(address)) {
            IO.println("Offering " + file + " at " + listener.address());
            sender.serveOne(listener);
        }
    }

    public static void download(Device device, Path file, InetSocketAddress sender)
            throws IOException, InterruptedException {
        AtomicLong shownTenths = new AtomicLong();
        int checksum = FileReceiver.download(device, sender, file, (bytes, total) -> {
            if (shownTenths.getAndSet(10 * bytes / total) != 10 * bytes / total) {
                IO.println("%3d%% %,15d bytes".formatted(100 * bytes / total, bytes));
            }
        });
        IO.println("Received %,d bytes with the sender's CRC-32C, %08x.".formatted(Files.size(file), checksum));
    }

    public static void run(Device device, long bytes) throws IOException, InterruptedException, ExecutionException {
        try (ScratchFolder folder = new ScratchFolder();
                FileSender sender = new FileSender(device, makeFile(folder.path().resolve("original"), bytes));
                ExecutorService thread = Executors.newSingleThreadExecutor();
                Listener listener = device.listen()) {
            var served = thread.submit(() -> {
                sender.serveOne(listener);
                return true;
            });
            download(device, folder.path().resolve("copy"), listener.address());
            served.get();
        }
    }

    /** Mostly holes, which are quick to make, with marks that give each chunk a content of its own. */
    private static Path makeFile(Path path, long bytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            for (long at = 0; at < bytes; at += MARK_EVERY_BYTES) {
                file.seek(at);
                file.write(("byte " + at).getBytes(StandardCharsets.US_ASCII));
            }
            file.setLength(bytes);
        }
        return path;
    }
}
