package io.verbatim.cli;

import io.verbatim.Configuration;
import io.verbatim.ProviderInfo;
import io.verbatim.Rdma;
import java.io.PrintWriter;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Prints a completion script, made from the commands themselves so that it cannot fall behind them. */
@Command(name = "completion", description = "Print a script for bash and zsh: source <(verbatim completion)")
final class CompletionCommand implements Runnable {
    @Spec
    @Nullable
    CommandSpec spec;

    @Override
    public void run() {
        CommandSpec root = Objects.requireNonNull(spec).root();
        PrintWriter out = spec.commandLine().getOut();
        out.print(AutoComplete.bash(root.name(), root.commandLine()));
        out.flush();
    }

    /** The values of {@code --provider}. */
    static final class Providers implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Rdma.providers(Configuration.empty()).stream().map(ProviderInfo::name).iterator();
        }
    }

    /** The values of {@code --backend}. */
    static final class Backends implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return List.of("hardware", "emulated").iterator();
        }
    }
}
