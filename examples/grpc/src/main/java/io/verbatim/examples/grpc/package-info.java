/** A grpc-java service and its client. Only {@link io.verbatim.examples.grpc.OverRdma} knows of RDMA. */
package io.verbatim.examples.grpc;
