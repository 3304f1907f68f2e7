/* Stand-in for the kernel side of qedr (QLogic FastLinQ), RoCE and iWARP. */
#include "oracle.h"
#include <rdma/qedr-abi.h>
#include <string.h>

#define CQE_SIZE 32
#define ELEMENT_SIZE 16
#define DOORBELL_PAGE 0x100000

/* Byte offsets of the registers in the doorbell page. */
enum {
	SQ_PRODUCER = 0x42 << 3,
	CQ_CONSUMER = 0x4c << 3,
	ROCE_RQ_PRODUCER = 0x59 << 3,
	IWARP_RQ_PRODUCER = 0x5b << 3,
	IWARP_RQ_FLAGS = 0x6b << 3,
};

/* Each queue gets a page of its own where the driver keeps a copy of its last doorbell. */
static uint64_t offer_recovery_page(const char *owner, unsigned id, const char *part)
{
	static uint64_t offset = DOORBELL_PAGE;

	offer_page(offset += PAGE, false, "%s%u.%s", owner, id, part);
	return offset;
}

static void get_context(const void *request, void *response)
{
	struct qedr_alloc_ucontext_resp *reply = response;

	GIVE(reply, db_pa, DOORBELL_PAGE);
	GIVE(reply, db_size, PAGE);
	GIVE(reply, max_send_wr, knob("max_qp_wr"));
	GIVE(reply, max_recv_wr, knob("max_qp_wr"));
	GIVE(reply, max_srq_wr, knob("max_qp_wr"));
	/* Despite the name, Linux gives the elements of the largest WQE here, and 0 for an SRQ. */
	GIVE(reply, sges_per_send_wr, knob("linux_sges") ? 18 : knob("max_sge"));
	GIVE(reply, sges_per_recv_wr, knob("max_sge"));
	GIVE(reply, sges_per_srq_wr, knob("linux_sges") ? 0 : knob("max_sge"));
	GIVE(reply, max_cqes, 0x3fffff);
	GIVE(reply, dpm_flags, knob("dpm_flags"));
	GIVE(reply, ldpm_limit_size, QEDR_LDPM_MAX_SIZE);
	GIVE(reply, edpm_trans_size, QEDR_EDPM_TRANS_SIZE);
	GIVE(reply, edpm_limit_size, 256);
	offer_page(DOORBELL_PAGE, true, "dpi");
}

static void create_cq(struct cq *cq, uint32_t depth, const void *command, void *response)
{
	const struct qedr_create_cq_ureq *request = command;
	struct qedr_create_cq_uresp *reply = response;

	cq->ring = (uint8_t *)request->addr;
	cq->count = request->len / CQE_SIZE;
	cq->stride = CQE_SIZE;
	watch_ring(request->addr, cq->count, cq->stride, "cq%u.ring", cq->id);
	GIVE(reply, db_offset, CQ_CONSUMER);
	GIVE(reply, icid, cq->number);
	GIVE(reply, db_rec_addr, offer_recovery_page("cq", cq->id, "db"));
}

static void create_qp(struct qp *qp, const void *command, void *response)
{
	const struct qedr_create_qp_ureq *request = command;
	struct qedr_create_qp_uresp *reply = response;
	uint16_t icid = 0x0d40 + 2 * qp->id;

	/* A pointer into the driver's heap, high word first here and low word first in a CQE. */
	qp->cookie = (uint64_t)request->qp_handle_hi << 32 | request->qp_handle_lo;
	trace_alias(qp->cookie, "qp%u.handle", qp->id);
	trace_alias(qp->cookie << 32 | qp->cookie >> 32, "qp%u.handle.swapped", qp->id);
	watch_ring(request->sq_addr, request->sq_len / ELEMENT_SIZE, ELEMENT_SIZE, "qp%u.sq", qp->id);
	watch_ring(request->rq_addr, request->rq_len / ELEMENT_SIZE, ELEMENT_SIZE, "qp%u.rq", qp->id);
	GIVE(reply, qp_id, qp->number);
	GIVE(reply, atomic_supported, 1);
	GIVE(reply, sq_db_offset, SQ_PRODUCER);
	GIVE(reply, sq_icid, device->iwarp ? icid : icid + 1);
	GIVE(reply, rq_db_offset, device->iwarp ? IWARP_RQ_PRODUCER : ROCE_RQ_PRODUCER);
	GIVE(reply, rq_icid, icid);
	GIVE(reply, rq_db2_offset, device->iwarp ? IWARP_RQ_FLAGS : 0);
	GIVE(reply, sq_db_rec_addr, offer_recovery_page("qp", qp->id, "sdb"));
	GIVE(reply, rq_db_rec_addr, offer_recovery_page("qp", qp->id, "rdb"));
}

static void create_srq(struct srq *srq, const void *command, void *response)
{
	const struct qedr_create_srq_ureq *request = command;
	struct qedr_create_srq_uresp *reply = response;

	srq->ring = (uint8_t *)request->srq_addr;
	srq->count = request->srq_len / ELEMENT_SIZE;
	watch_ring(request->srq_addr, srq->count, ELEMENT_SIZE, "srq%u.ring", srq->id);
	watch_memory(request->prod_pair_addr, 8, "srq%u.db", srq->id);
	GIVE(reply, srq_id, srq->number);
}

/* A header element holds the request's id, which the entry repeats, and the number of SGEs. */
static uint64_t take_shared(struct srq *srq)
{
	const uint8_t *header = srq->ring + srq->next * ELEMENT_SIZE;

	srq->next = (srq->next + 1 + header[8]) % srq->count;
	return le64toh(*(const uint64_t *)header);
}

static void encode_cqe(uint8_t *entry, size_t size, bool odd_lap, const struct qp *qp,
		       const struct report *report)
{
	enum { OWN_QUEUE = 1 << 1, SHARED_QUEUE = 2 << 1, INVALIDATED = 1 << 3, IMMEDIATE = 1 << 4, WRITE = 1 << 5 };
	static const uint8_t send_status[IBV_WC_GENERAL_ERR] = {
		[IBV_WC_BAD_RESP_ERR] = 1, [IBV_WC_LOC_LEN_ERR] = 2, [IBV_WC_LOC_QP_OP_ERR] = 3,
		[IBV_WC_LOC_PROT_ERR] = 4, [IBV_WC_MW_BIND_ERR] = 5, [IBV_WC_REM_INV_REQ_ERR] = 6,
		[IBV_WC_REM_ACCESS_ERR] = 7, [IBV_WC_REM_OP_ERR] = 8, [IBV_WC_RNR_RETRY_EXC_ERR] = 9,
		[IBV_WC_RETRY_EXC_ERR] = 10, [IBV_WC_WR_FLUSH_ERR] = 11,
	}, receive_status[IBV_WC_GENERAL_ERR] = {
		[IBV_WC_LOC_ACCESS_ERR] = 1, [IBV_WC_LOC_LEN_ERR] = 2, [IBV_WC_LOC_QP_OP_ERR] = 3,
		[IBV_WC_LOC_PROT_ERR] = 4, [IBV_WC_MW_BIND_ERR] = 5, [IBV_WC_REM_INV_REQ_ERR] = 6,
		[IBV_WC_WR_FLUSH_ERR] = 7,
	}, receive_flags[] = {
		[IBV_WR_SEND_WITH_IMM] = IMMEDIATE, [IBV_WR_RDMA_WRITE_WITH_IMM] = IMMEDIATE | WRITE,
		[IBV_WR_SEND_WITH_INV] = INVALIDATED,
	};

	*(uint64_t *)(entry + 8) = htole64(qp->cookie);
	entry[30] = !odd_lap;
	entry[31] = (report->receive ? receive_status : send_status)[report->status];
	if (report->status && !entry[31])
		fail("qedr has no code for that status");
	if (!report->receive) {
		*(uint16_t *)entry = htole16(report->position + 1);
		return;
	}
	*(uint64_t *)entry = htole64(qp->srq ? report->position : 0);
	*(uint32_t *)(entry + 16) = htole32(report->value);
	*(uint32_t *)(entry + 20) = htole32(report->bytes);
	*(uint16_t *)(entry + 28) = htole16(qp->srq ? 0 : report->position + 1);
	entry[30] |= (qp->srq ? SHARED_QUEUE : OWN_QUEUE) | receive_flags[report->opcode];
}

const struct vendor qedr = {
	.get_context = get_context, .create_cq = create_cq, .create_qp = create_qp,
	.encode_cqe = encode_cqe, .create_srq = create_srq, .take_shared = take_shared,
};
