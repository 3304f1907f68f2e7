/**
 * The provider {@code hns}, for HiSilicon HIP08 and HIP09. It joins the driver to its device model, and is the only
 * package that knows both. Applications name it in their configuration; the module exports nothing.
 */
package io.verbatim.hns;
