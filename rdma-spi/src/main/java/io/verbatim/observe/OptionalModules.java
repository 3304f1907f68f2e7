package io.verbatim.observe;

/** Tells which of the JDK's modules this runtime has. */
final class OptionalModules {
    private OptionalModules() {
    }

    static boolean isReadable(String name) {
        Module module = ModuleLayer.boot().findModule(name).orElse(null);
        return module != null && OptionalModules.class.getModule().canRead(module);
    }
}
