/* Plays the adapter: what the vendors' completion entries have in common. */
#include "oracle.h"
#include <string.h>

uint8_t *next_cqe(struct cq *cq)
{
	return cq->ring + (size_t)(cq->produced++ % cq->count) * cq->stride;
}

void write_cqe(struct qp *qp, const struct report *report)
{
	struct cq *cq = report->receive ? qp->recv_cq : qp->send_cq;
	bool odd_lap = cq->produced / cq->count & 1;

	device->vendor->encode_cqe(memset(next_cqe(cq), 0, cq->stride), cq->stride, odd_lap, qp, report);
}

/* mlx4, mlx5 and hns number the errors alike. */
uint8_t syndrome(enum ibv_wc_status status)
{
	static const uint8_t codes[] = {
		[IBV_WC_LOC_LEN_ERR] = 0x01, [IBV_WC_LOC_QP_OP_ERR] = 0x02, [IBV_WC_LOC_PROT_ERR] = 0x04,
		[IBV_WC_WR_FLUSH_ERR] = 0x05, [IBV_WC_MW_BIND_ERR] = 0x06, [IBV_WC_BAD_RESP_ERR] = 0x10,
		[IBV_WC_LOC_ACCESS_ERR] = 0x11, [IBV_WC_REM_INV_REQ_ERR] = 0x12, [IBV_WC_REM_ACCESS_ERR] = 0x13,
		[IBV_WC_REM_OP_ERR] = 0x14, [IBV_WC_RETRY_EXC_ERR] = 0x15, [IBV_WC_RNR_RETRY_EXC_ERR] = 0x16,
		[IBV_WC_REM_ABORT_ERR] = 0x22,
	};

	return codes[status];
}

/* The opcodes of mlx4. Those of mlx5 are the same for sends, and greater by one for receives. */
uint8_t mellanox_opcode(const struct report *report)
{
	static const uint8_t sends[] = {
		[IBV_WR_SEND_WITH_INV] = 0x01, [IBV_WR_RDMA_WRITE] = 0x08, [IBV_WR_RDMA_WRITE_WITH_IMM] = 0x09,
		[IBV_WR_SEND] = 0x0a, [IBV_WR_SEND_WITH_IMM] = 0x0b, [IBV_WR_RDMA_READ] = 0x10,
		[IBV_WR_ATOMIC_CMP_AND_SWP] = 0x11, [IBV_WR_ATOMIC_FETCH_AND_ADD] = 0x12,
		[IBV_WR_BIND_MW] = 0x18, [IBV_WR_LOCAL_INV] = 0x1b,
	}, receives[] = {
		[IBV_WR_RDMA_WRITE_WITH_IMM] = 0, [IBV_WR_SEND] = 1, [IBV_WR_SEND_WITH_IMM] = 2,
		[IBV_WR_SEND_WITH_INV] = 3,
	};

	return (report->receive ? receives : sends)[report->opcode];
}

/* In a shared queue of mlx4 or mlx5, each slot holds the index of the next at offset 2. */
uint64_t follow_free_list(struct srq *srq)
{
	uint32_t slot = srq->next;

	srq->next = be16toh(*(const uint16_t *)(srq->ring + slot * srq->stride + 2)) % srq->count;
	return slot;
}

/* The payload counts down from 0xff, so it differs from the data region, which counts up. */
void write_payload(uint8_t *to, size_t length)
{
	for (size_t i = 0; i < length; i++)
		to[i] = 0xff - i;
}
