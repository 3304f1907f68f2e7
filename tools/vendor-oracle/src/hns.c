/* Stand-in for the kernel side of hns (HiSilicon hip08 and hip09). */
#include "oracle.h"
#include <rdma/hns-abi.h>
#include <string.h>

#define SGE_SIZE 16
#define SGES_IN_RC_WQE 2
#define DIRECT_WQE_PAGES 0x100000
#define DIRECT_WQE_PAGE_SIZE 0x10000

static uint32_t config;
static struct { uint32_t *send, *receive; } records[MAX_QUEUES];

static void get_context(const void *command, void *response)
{
	const struct hns_roce_ib_alloc_ucontext *request = command;
	struct hns_roce_ib_alloc_ucontext_resp *reply = response;

	config = request->config & knob("config");
	GIVE(reply, qp_tab_size, 1 << 20);
	GIVE(reply, cqe_size, knob("cqe_size"));
	GIVE(reply, srq_tab_size, 1 << 20);
	GIVE(reply, config, config);
	GIVE(reply, max_inline_data, config & HNS_ROCE_RSP_EXSGE_FLAGS ? knob("max_inline_data") : 0);
	offer_page(0, true, "uar");
}

static void create_cq(struct cq *cq, uint32_t depth, const void *command, void *response)
{
	const struct hns_roce_ib_create_cq *request = command;
	struct hns_roce_ib_create_cq_resp *reply = response;

	cq->ring = (uint8_t *)request->buf_addr;
	cq->count = round_up_to_power_of_two(depth);
	cq->stride = request->cqe_size;
	watch_ring(request->buf_addr, cq->count, cq->stride, "cq%u.ring", cq->id);
	watch_memory(request->db_addr, 4, "cq%u.db", cq->id);
	GIVE(reply, cqn, cq->number);
	GIVE(reply, cap_flags, knob("cq_flags"));
}

/* The command does not carry the size of the extended SGE ring; both sides must derive it. */
static uint32_t extended_sge_count(const struct qp *qp, uint32_t sq_count)
{
	uint32_t in_wqe = qp->datagram ? 0 : SGES_IN_RC_WQE;
	uint32_t each = qp->cap.max_send_sge > in_wqe ? qp->cap.max_send_sge - in_wqe : 0;
	uint32_t for_inline = qp->cap.max_inline_data / SGE_SIZE;

	if (config & HNS_ROCE_RSP_EXSGE_FLAGS && for_inline > in_wqe && for_inline > each)
		each = for_inline;
	if (!each)
		return 0;
	uint32_t count = round_up_to_power_of_two(sq_count * each);
	return count > PAGE / SGE_SIZE ? count : PAGE / SGE_SIZE;
}

static void create_qp(struct qp *qp, const void *command, void *response)
{
	const struct hns_roce_ib_create_qp *request = command;
	struct hns_roce_ib_create_qp_resp *reply = response;
	uint32_t sq_count = 1u << request->log_sq_bb_count, sq_stride = 1u << request->log_sq_stride;
	uint32_t sge_count = extended_sge_count(qp, sq_count);
	uint32_t sge_offset = sq_count * sq_stride, rq_offset = sge_offset + sge_count * SGE_SIZE;

	trace("layout qp%u sq=0 sge=%#x rq=%#x\n", qp->id, sge_offset, rq_offset);
	watch_ring(request->buf_addr, sq_count, sq_stride, "qp%u.sq", qp->id);
	watch_ring(request->buf_addr + sge_offset, sge_count, SGE_SIZE, "qp%u.sge", qp->id);
	watch_ring(request->buf_addr + rq_offset, qp->cap.max_recv_wr, qp->cap.max_recv_sge * SGE_SIZE,
		   "qp%u.rq", qp->id);
	watch_memory(request->sdb_addr, 4, "qp%u.sdb", qp->id);
	watch_memory(request->db_addr, 4, "qp%u.rdb", qp->id);
	qp->sq = (uint8_t *)request->buf_addr;
	qp->sq_count = sq_count;
	records[qp->id].send = (uint32_t *)request->sdb_addr;
	records[qp->id].receive = (uint32_t *)request->db_addr;
	GIVE(reply, cap_flags, knob("qp_flags"));
	if (reply->cap_flags & HNS_ROCE_QP_CAP_DIRECT_WQE) {
		GIVE(reply, dwqe_mmap_key, DIRECT_WQE_PAGES + qp->id * DIRECT_WQE_PAGE_SIZE);
		offer_page(reply->dwqe_mmap_key, true, "qp%u.dwqe", qp->id);
	}
}

/* The driver restarts its counters, but leaves the old counts and owner bits where the device reads them. */
static void after_reset(const struct qp *qp)
{
	enum { WQE_SIZE = 64 };

	*records[qp->id].send = 0;
	if (records[qp->id].receive)
		*records[qp->id].receive = 0;
	if (knob("qp_flags") & HNS_ROCE_QP_CAP_OWNER_DB)
		for (uint32_t slot = 0; slot < qp->sq_count; slot++)
			memset(qp->sq + slot * WQE_SIZE, 0, sizeof(uint32_t));
}

/* Newer drivers read the destination address from the start of the response; older ones ask. */
static void create_ah(void *response)
{
	memcpy(response, NEIGHBOUR_MAC, ETHERNET_LL_SIZE);
}

static void create_srq(struct srq *srq, const void *command, void *response)
{
	const struct hns_roce_ib_create_srq *request = command;
	uint32_t *reply = response;	/* older headers lack the second word's name */

	srq->ring = (uint8_t *)request->que_addr;
	srq->count = srq->cap.max_wr = round_up_to_power_of_two(srq->cap.max_wr);
	srq->cap.max_sge = round_up_to_power_of_two(srq->cap.max_sge);
	watch_ring(request->buf_addr, srq->count, srq->cap.max_sge * SGE_SIZE, "srq%u.ring", srq->id);
	watch_ring(request->que_addr, srq->count, sizeof(uint32_t), "srq%u.index", srq->id);
	watch_memory(request->db_addr, 4, "srq%u.db", srq->id);
	give("srqn", reply[0] = srq->number);
	give("cap_flags", reply[1] = knob("srq_flags"));
}

/* A ring of indices gives the order in which the slots were posted. */
static uint64_t take_shared(struct srq *srq)
{
	return le32toh(((const uint32_t *)srq->ring)[srq->next++ % srq->count]);
}

static void encode_cqe(uint8_t *entry, size_t size, bool odd_lap, const struct qp *qp,
		       const struct report *report)
{
	enum { RECEIVE = 0x40, OWNER = 0x80, CQE_INLINE = 1 << 24, CQE_INLINE_GRANTED = 4, PAYLOAD = 32 };
	static const uint8_t sends[] = {
		[IBV_WR_SEND] = 0, [IBV_WR_SEND_WITH_INV] = 1, [IBV_WR_SEND_WITH_IMM] = 2,
		[IBV_WR_RDMA_WRITE] = 3, [IBV_WR_RDMA_WRITE_WITH_IMM] = 4, [IBV_WR_RDMA_READ] = 5,
		[IBV_WR_ATOMIC_CMP_AND_SWP] = 6, [IBV_WR_ATOMIC_FETCH_AND_ADD] = 7,
	}, receives[] = {
		[IBV_WR_RDMA_WRITE_WITH_IMM] = 0, [IBV_WR_SEND] = 1, [IBV_WR_SEND_WITH_IMM] = 2,
		[IBV_WR_SEND_WITH_INV] = 3,
	};
	uint32_t *word = (uint32_t *)entry;
	uint8_t opcode = report->receive ? RECEIVE | receives[report->opcode] : sends[report->opcode];

	word[0] = htole32(report->position << 16 | syndrome(report->status) << 8 | (odd_lap ? 0 : OWNER) | opcode);
	word[1] = htole32(report->value);
	word[3] = htole32(report->vendor_err << 24 | qp->number);
	word[4] = htole32(report->bytes);
	word[7] = htole32(report->grh << 30 | (report->sl & 7) << 24 | report->src);
	if (report->scatter && report->receive && !qp->datagram && config & CQE_INLINE_GRANTED &&
	    size > PAYLOAD && report->bytes <= size - PAYLOAD) {
		word[2] = htole32(CQE_INLINE);
		write_payload(entry + PAYLOAD, report->bytes);
	}
}

const struct vendor hns = {
	.get_context = get_context, .create_cq = create_cq, .create_qp = create_qp,
	.create_ah = create_ah, .encode_cqe = encode_cqe,
	.create_srq = create_srq, .take_shared = take_shared, .after_reset = after_reset,
	.has_ud = true,
};
