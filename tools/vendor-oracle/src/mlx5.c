/* Stand-in for the kernel side of mlx5 (ConnectX-4 and later), with statically allocated UARs. */
#include "oracle.h"
#include <infiniband/mlx5dv.h>
#include <rdma/mlx5-abi.h>
#include <string.h>

static unsigned total_bfregs, private_bfregs, qps_in_context;

static void get_context(const void *command, void *response)
{
	const struct mlx5_ib_alloc_ucontext_req_v2 *request = command;
	struct mlx5_ib_alloc_ucontext_resp *reply = response;

	total_bfregs = request->total_num_bfregs;
	private_bfregs = request->num_low_latency_bfregs;
	qps_in_context = 0;
	GIVE(reply, qp_tab_size, 1 << 18);
	GIVE(reply, bf_reg_size, knob("bf_reg_size"));
	GIVE(reply, tot_bfregs, total_bfregs);
	GIVE(reply, cache_line_size, 64);
	GIVE(reply, max_sq_desc_sz, 1024);
	GIVE(reply, max_rq_desc_sz, 512);
	GIVE(reply, max_send_wqebb, knob("max_qp_wr"));
	GIVE(reply, max_recv_wr, knob("max_qp_wr"));
	GIVE(reply, max_srq_recv_wr, knob("max_qp_wr"));
	GIVE(reply, num_ports, 1);
	GIVE(reply, cqe_version, knob("cqe_version"));
	GIVE(reply, cmds_supp_uhw, MLX5_USER_CMDS_SUPP_UHW_CREATE_AH);
	GIVE(reply, log_uar_size, 12);
	GIVE(reply, num_uars_per_page, 1);
	GIVE(reply, response_length, sizeof *reply);
	for (unsigned page = 0; page < total_bfregs / 2; page++) {
		offer_page(page * PAGE, true, "uar%u", page);
		offer_page((MLX5_IB_MMAP_NC_PAGE << 8 | page) * PAGE, true, "uar%u", page);
	}
}

static void create_cq(struct cq *cq, uint32_t depth, const void *command, void *response)
{
	const struct mlx5_ib_create_cq *request = command;
	struct mlx5_ib_create_cq_resp *reply = response;

	cq->ring = (uint8_t *)request->buf_addr;
	cq->count = round_up_to_power_of_two(depth + 1);
	cq->stride = request->cqe_size;
	watch_ring(request->buf_addr, cq->count, cq->stride, "cq%u.ring", cq->id);
	watch_memory(request->db_addr, 8, "cq%u.db", cq->id);
	GIVE(reply, cqn, cq->number);
}

/* The first QPs get the last registers, which the driver uses without a lock; the rest share. */
static unsigned choose_bfreg(void)
{
	unsigned n = qps_in_context++, shared = total_bfregs - private_bfregs;
	unsigned bfreg = n < private_bfregs ? shared + n :
			 shared > 1 ? 1 + (n - private_bfregs) % (shared - 1) : 0;

	return bfreg / 2 * 4 + bfreg % 2;	/* two of the four registers on each page are used */
}

static void create_qp(struct qp *qp, const void *command, void *response)
{
	const struct mlx5_ib_create_qp *request = command;
	struct mlx5_ib_create_qp_resp *reply = response;
	uint32_t sq_offset = request->rq_wqe_count << request->rq_wqe_shift;

	qp->sq = (uint8_t *)request->buf_addr + sq_offset;
	qp->sq_count = request->sq_wqe_count;
	qp->cookie = request->uidx;
	trace("layout qp%u sq=%#x rq=0\n", qp->id, sq_offset);
	watch_ring((uintptr_t)qp->sq, qp->sq_count, MLX5_SEND_WQE_BB, "qp%u.sq", qp->id);
	watch_ring(request->buf_addr, request->rq_wqe_count, 1u << request->rq_wqe_shift, "qp%u.rq", qp->id);
	watch_memory(request->db_addr, 8, "qp%u.db", qp->id);
	GIVE(reply, bfreg_index, choose_bfreg());
}

static void create_ah(void *response)
{
	struct mlx5_ib_create_ah_resp *reply = response;

	reply->response_length = sizeof *reply;
	memcpy(reply->dmac, NEIGHBOUR_MAC, sizeof reply->dmac);
	trace("neighbour mac");
	trace_hex(reply->dmac, sizeof reply->dmac);
}

static void create_srq(struct srq *srq, const void *command, void *response)
{
	const struct mlx5_ib_create_srq *request = command;
	struct mlx5_ib_create_srq_resp *reply = response;

	srq->ring = (uint8_t *)request->buf_addr;
	srq->count = round_up_to_power_of_two(srq->cap.max_wr + 1);
	srq->stride = round_up_to_power_of_two(16 + 16 * (srq->cap.max_sge ?: 1));
	srq->cap.max_wr = srq->count - 1;
	watch_ring(request->buf_addr, srq->count, srq->stride, "srq%u.ring", srq->id);
	watch_memory(request->db_addr, 4, "srq%u.db", srq->id);
	GIVE(reply, srqn, srq->number);
}

/* Up to 32 bytes replace the first fields; up to 64 fill the first half of a 128-byte entry. */
static uint8_t scatter(uint8_t *entry, size_t size, uint32_t bytes)
{
	if (bytes > size / 2)
		return 0;
	write_payload(bytes <= 32 ? entry + size - 64 : entry, bytes);
	return bytes <= 32 ? MLX5_INLINE_SCATTER_32 : MLX5_INLINE_SCATTER_64;
}

static void encode_cqe(uint8_t *entry, size_t size, bool odd_lap, const struct qp *qp,
		       const struct report *report)
{
	struct mlx5_cqe64 *cqe = (void *)(entry + size - sizeof *cqe);
	struct mlx5_err_cqe *error = (void *)cqe;
	bool shared = report->receive && qp->srq;
	uint8_t opcode = mellanox_opcode(report), kind = report->receive ? opcode + 1 : MLX5_CQE_REQ;

	if (!report->receive && (report->opcode == IBV_WR_LOCAL_INV || report->opcode == IBV_WR_BIND_MW))
		opcode = MLX5_OPCODE_UMR;
	cqe->srqn_uidx = htobe32(knob("cqe_version") || !(report->receive || qp->srq) ? qp->cookie :
				 shared ? qp->srq->number : 0);
	cqe->sop_drop_qpn = htobe32((report->receive ? 0 : opcode << 24) | qp->number);
	cqe->wqe_counter = htobe16(report->position);
	if (report->status) {
		error->vendor_err_synd = report->vendor_err;
		error->syndrome = syndrome(report->status);
		cqe->op_own = (report->receive ? MLX5_CQE_RESP_ERR : MLX5_CQE_REQ_ERR) << 4 | odd_lap;
		return;
	}
	cqe->ml_path = report->path_bits;
	cqe->slid = htobe16(report->slid);
	cqe->flags_rqpn = htobe32(report->grh << 28 | report->sl << 24 | report->src);
	cqe->imm_inval_pkey = htobe32(report->value);
	cqe->byte_cnt = htobe32(report->bytes);
	cqe->op_own = kind << 4 | odd_lap;
	if (report->scatter && knob("scatter_to_cqe"))
		cqe->op_own |= scatter(entry, size, report->bytes);
}

/* Positions count 64-byte blocks; the control segment gives the size in 16-byte units. */
static uint32_t span(const struct qp *qp, uint32_t position)
{
	const struct mlx5_wqe_ctrl_seg *control =
		(void *)(qp->sq + position % qp->sq_count * MLX5_SEND_WQE_BB);

	return ((be32toh(control->qpn_ds) & 0x3f) + 3) / 4;
}

const struct vendor mlx5 = {
	.get_context = get_context, .create_cq = create_cq, .create_qp = create_qp,
	.create_ah = create_ah, .encode_cqe = encode_cqe, .span = span,
	.create_srq = create_srq, .take_shared = follow_free_list,
	.has_uc = true, .has_ud = true, .has_windows = true,
	.single_thread_variable = "MLX5_SINGLE_THREADED",
};
