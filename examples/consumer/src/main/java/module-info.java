/** An application. It names no provider: the module system binds those that are on the module path. */
module com.example.consumer {
    requires io.verbatim;
}
