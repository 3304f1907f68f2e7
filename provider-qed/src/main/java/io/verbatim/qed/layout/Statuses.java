package io.verbatim.qed.layout;

import io.verbatim.CompletionStatus;
import java.util.List;

/** The status codes of a {@link Cqe}, which differ between its two kinds. */
public enum Statuses {
    REQUESTER(CompletionStatus.SUCCESS, CompletionStatus.BAD_RESP_ERR, CompletionStatus.LOC_LEN_ERR,
            CompletionStatus.LOC_QP_OP_ERR, CompletionStatus.LOC_PROT_ERR, CompletionStatus.MW_BIND_ERR,
            CompletionStatus.REM_INV_REQ_ERR, CompletionStatus.REM_ACCESS_ERR, CompletionStatus.REM_OP_ERR,
            CompletionStatus.RNR_RETRY_EXC_ERR, CompletionStatus.RETRY_EXC_ERR, CompletionStatus.WR_FLUSH_ERR),
    RESPONDER(CompletionStatus.SUCCESS, CompletionStatus.LOC_ACCESS_ERR, CompletionStatus.LOC_LEN_ERR,
            CompletionStatus.LOC_QP_OP_ERR, CompletionStatus.LOC_PROT_ERR, CompletionStatus.MW_BIND_ERR,
            CompletionStatus.REM_INV_REQ_ERR, CompletionStatus.WR_FLUSH_ERR);

    /** Success, in both kinds. */
    public static final int OK = 0;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<CompletionStatus> byCode;

    Statuses(CompletionStatus... byCode) {
        this.byCode = List.of(byCode);
    }

    public CompletionStatus decode(int code) {
        return code < byCode.size() ? byCode.get(code) : CompletionStatus.GENERAL_ERR;
    }

    /** A status that the device has no code for becomes its catch-all, a local operation error. */
    public int encode(CompletionStatus status) {
        return byCode.indexOf(byCode.contains(status) ? status : CompletionStatus.LOC_QP_OP_ERR);
    }
}
