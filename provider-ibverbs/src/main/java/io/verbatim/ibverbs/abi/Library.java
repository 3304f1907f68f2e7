package io.verbatim.ibverbs.abi;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;

/** The shared libraries that are called. They stay loaded for good, as their drivers cannot be unloaded safely. */
enum Library {
    C, VERBS, CM;

    /** Loads the library, or throws UNAVAILABLE with the reason. */
    SymbolLookup load() {
        return switch (this) {
            case C -> Linker.nativeLinker().defaultLookup();
            case VERBS -> load("libibverbs.so.1", "libibverbs1 and ibverbs-providers", "libibverbs");
            case CM -> load("librdmacm.so.1", "librdmacm1", "librdmacm");
        };
    }

    @SuppressWarnings("restricted") // Calling these libraries is this module's job.
    static SymbolLookup load(String file, String debianPackage, String fedoraPackage) {
        try {
            return SymbolLookup.libraryLookup(file, Arena.global());
        } catch (IllegalCallerException e) {
            Module module = Library.class.getModule();
            throw new VerbsException(Reason.UNAVAILABLE, "The JVM denies the native access that " + file + " needs. "
                    + "Start it with --enable-native-access=" + (module.isNamed() ? module.getName() : "ALL-UNNAMED")
                    + ".", e);
        } catch (IllegalArgumentException e) {
            throw new VerbsException(Reason.UNAVAILABLE, "Cannot load " + file + ". Install " + debianPackage
                    + " (Debian, Ubuntu) or " + fedoraPackage
                    + " (Fedora, RHEL), or add its folder to LD_LIBRARY_PATH.",
                    e);
        }
    }
}
