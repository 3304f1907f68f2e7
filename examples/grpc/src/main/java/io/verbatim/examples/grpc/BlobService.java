package io.verbatim.examples.grpc;

import com.google.protobuf.BytesValue;
import com.google.protobuf.Int64Value;
import com.google.protobuf.Message;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.util.zip.CRC32C;

/**
 * An ordinary service. Its descriptors are written out, so that the build needs no protoc.
 * <pre>
 * service Blobs {
 *   rpc Upload(stream BytesValue) returns (Int64Value);    // answers with the CRC32C
 *   rpc Download(Int64Value) returns (stream BytesValue);  // that many bytes of a Blob
 * }
 * </pre>
 */
final class BlobService implements BindableService {
    private static final String NAME = "example.Blobs";
    static final MethodDescriptor<BytesValue, Int64Value> UPLOAD = method("Upload", MethodType.CLIENT_STREAMING,
            BytesValue.getDefaultInstance(), Int64Value.getDefaultInstance());
    static final MethodDescriptor<Int64Value, BytesValue> DOWNLOAD = method("Download", MethodType.SERVER_STREAMING,
            Int64Value.getDefaultInstance(), BytesValue.getDefaultInstance());

    @Override
    public ServerServiceDefinition bindService() {
        return ServerServiceDefinition.builder(NAME)
                .addMethod(UPLOAD, ServerCalls.asyncClientStreamingCall(BlobService::upload))
                .addMethod(DOWNLOAD, ServerCalls.asyncServerStreamingCall(BlobService::download)).build();
    }

    private static StreamObserver<BytesValue> upload(StreamObserver<Int64Value> reply) {
        CRC32C checksum = new CRC32C();
        return new StreamObserver<>() {
            @Override
            public void onNext(BytesValue chunk) {
                checksum.update(chunk.getValue().asReadOnlyByteBuffer());
            }

            @Override
            public void onCompleted() {
                reply.onNext(Int64Value.of(checksum.getValue()));
                reply.onCompleted();
            }

            @Override
            public void onError(Throwable cause) {
                System.err.println("An upload broke off: " + cause.getMessage());
            }
        };
    }

    private static void download(Int64Value size, StreamObserver<BytesValue> observer) {
        ServerCallStreamObserver<BytesValue> replies = (ServerCallStreamObserver<BytesValue>) observer;
        Blob blob = new Blob(size.getValue());
        replies.setOnCancelHandler(() -> System.err.println("A download broke off."));
        replies.setOnReadyHandler(() -> {
            while (blob.hasNext() && replies.isReady()) {
                replies.onNext(blob.next());
                if (!blob.hasNext()) {
                    replies.onCompleted();
                }
            }
        });
        if (!blob.hasNext()) {
            replies.onCompleted();
        }
    }

    private static <Q extends Message, R extends Message> MethodDescriptor<Q, R> method(String name, MethodType type,
            Q request, R response) {
        return MethodDescriptor.newBuilder(ProtoUtils.marshaller(request), ProtoUtils.marshaller(response))
                .setType(type).setFullMethodName(MethodDescriptor.generateFullMethodName(NAME, name)).build();
    }
}
