/* Stand-in for the kernel side of mlx4 (ConnectX-3). */
#include "oracle.h"
#include <infiniband/mlx4dv.h>
#include <rdma/mlx4-abi.h>
#include <string.h>

static void get_context(const void *request, void *response)
{
	struct mlx4_ib_alloc_ucontext_resp *reply = response;
	unsigned bf_reg_size = knob("bf_reg_size");

	GIVE(reply, dev_caps, knob("cqe_size") > 32 ? MLX4_USER_DEV_CAP_LARGE_CQE : 0);
	GIVE(reply, qp_tab_size, 1 << 18);
	GIVE(reply, bf_reg_size, bf_reg_size);
	GIVE(reply, bf_regs_per_page, bf_reg_size ? PAGE / bf_reg_size : 0);
	GIVE(reply, cqe_size, knob("cqe_size"));
	offer_page(0, true, "uar");
	offer_page(PAGE, true, "bf");
}

static void create_cq(struct cq *cq, uint32_t depth, const void *command, void *response)
{
	const struct mlx4_ib_create_cq *request = command;
	struct mlx4_ib_create_cq_resp *reply = response;

	cq->ring = (uint8_t *)request->buf_addr;
	cq->count = round_up_to_power_of_two(depth + 1);
	cq->stride = knob("cqe_size");
	/* The driver only zeroes the ring, and a zero entry counts as valid on the first lap. */
	memset(cq->ring, 0xcc, (size_t)cq->count * cq->stride);
	give("ring_filled_with", 0xcc);
	watch_ring(request->buf_addr, cq->count, cq->stride, "cq%u.ring", cq->id);
	watch_memory(request->db_addr, 8, "cq%u.db", cq->id);
	GIVE(reply, cqn, cq->number);
}

static void create_qp(struct qp *qp, const void *command, void *response)
{
	const struct mlx4_ib_create_qp *request = command;

	/* The driver indexes its receive ring with the rounded numbers it gets back. */
	uint32_t rq_count = qp->cap.max_recv_wr = qp->srq ? 0 : round_up_to_power_of_two(qp->cap.max_recv_wr);
	qp->cap.max_recv_sge = qp->srq ? 0 : round_up_to_power_of_two(qp->cap.max_recv_sge);
	uint32_t rq_stride = 16 * qp->cap.max_recv_sge;
	uint32_t sq_count = 1u << request->log_sq_bb_count, sq_stride = 1u << request->log_sq_stride;

	/* The rings share one buffer; the one with the larger stride comes first. */
	uint32_t sq_offset = rq_stride > sq_stride ? rq_count * rq_stride : 0;
	uint32_t rq_offset = rq_stride > sq_stride ? 0 : sq_count * sq_stride;
	trace("layout qp%u sq=%#x rq=%#x\n", qp->id, sq_offset, rq_offset);
	watch_ring(request->buf_addr + sq_offset, sq_count, sq_stride, "qp%u.sq", qp->id);
	watch_ring(request->buf_addr + rq_offset, rq_count, rq_stride, "qp%u.rq", qp->id);
	watch_memory(request->db_addr, 4, "qp%u.db", qp->id);
}

static void create_srq(struct srq *srq, const void *command, void *response)
{
	const struct mlx4_ib_create_srq *request = command;
	struct mlx4_ib_create_srq_resp *reply = response;

	srq->ring = (uint8_t *)request->buf_addr;
	srq->count = round_up_to_power_of_two(srq->cap.max_wr + 1);
	srq->stride = round_up_to_power_of_two(16 + 16 * (srq->cap.max_sge ?: 1));
	srq->cap.max_wr = srq->count - 1;
	watch_ring(request->buf_addr, srq->count, srq->stride, "srq%u.ring", srq->id);
	watch_memory(request->db_addr, 4, "srq%u.db", srq->id);
	GIVE(reply, srqn, srq->number);
}

static void encode_cqe(uint8_t *entry, size_t size, bool odd_lap, const struct qp *qp,
		       const struct report *report)
{
	/* A 64-byte entry carries its fields in the second half. */
	struct mlx4_cqe *cqe = (void *)(entry + (size == 64 ? 32 : 0));
	uint8_t *error = (uint8_t *)&cqe->checksum;

	cqe->vlan_my_qpn = htobe32(qp->number);
	cqe->wqe_index = htobe16(report->position);
	cqe->owner_sr_opcode = (odd_lap ? MLX4_CQE_OWNER_MASK : 0) | (report->receive ? 0 : MLX4_CQE_IS_SEND_MASK) |
			       (report->status ? MLX4_CQE_OPCODE_ERROR : mellanox_opcode(report));
	if (report->status) {
		error[0] = report->vendor_err;
		error[1] = syndrome(report->status);
		return;
	}
	cqe->immed_rss_invalid = htobe32(report->value);
	cqe->g_mlpath_rqpn = htobe32((uint32_t)report->grh << 31 | report->path_bits << 24 | report->src);
	cqe->sl_vid = htobe16(report->sl << (knob("ethernet") ? 13 : 12));
	cqe->rlid = htobe16(report->slid);
	cqe->byte_cnt = htobe32(report->bytes);
}

const struct vendor mlx4 = {
	.get_context = get_context, .create_cq = create_cq, .create_qp = create_qp,
	.encode_cqe = encode_cqe, .create_srq = create_srq, .take_shared = follow_free_list,
	.has_uc = true, .has_ud = true, .has_windows = true,
};
