/* The scenario commands that play the adapter's part in a completion queue, and those that read it. */
#include "oracle.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define UNTOUCHED 0xa5

void do_arm(struct words *words)
{
	struct ibv_cq *cq = pick(&cq_table, words);

	report_rc(ibv_req_notify_cq(cq, take_flag(words, "solicited")));
}

void do_event(struct words *words)
{
	struct ibv_cq *cq = pick(&cq_table, words);
	const struct cq *state = &cqs[cq->handle];
	void *context;

	if (write(state->event_fd, &state->user_handle, sizeof state->user_handle) < 0)
		fail("cannot queue the event: %m");
	report_rc(ibv_get_cq_event(cq->channel, &cq, &context));
}

void do_cqe(struct words *words)
{
	struct cq *cq = &cqs[((struct ibv_cq *)pick(&cq_table, words))->handle];
	const char *slot = take_value(words, "slot");
	uint8_t *entry = slot ? cq->ring + parse_number(slot) % cq->count * cq->stride : next_cqe(cq);
	size_t at = 0;

	memset(entry, 0, cq->stride);
	while (words->count) {
		const char *word = take_first(words);
		unsigned qp;

		if (*word == '@') {
			at = parse_number(word + 1);
		} else if (sscanf(word, "<qp%u.handle>", &qp) == 1 && qp < MAX_QUEUES && at <= cq->stride - 8) {
			memcpy(entry + at, &qps[qp].cookie, 8);
			at += 8;
		} else {
			at = parse_bytes(word, entry, at, cq->stride);
		}
	}
	forget_changes();
}

static struct report take_report(struct words *words, const char *default_opcode)
{
	static const char *const statuses[] = {
		[IBV_WC_SUCCESS] = "success", [IBV_WC_LOC_LEN_ERR] = "loc_len",
		[IBV_WC_LOC_QP_OP_ERR] = "loc_qp_op", [IBV_WC_LOC_PROT_ERR] = "loc_prot",
		[IBV_WC_WR_FLUSH_ERR] = "flush", [IBV_WC_MW_BIND_ERR] = "mw_bind",
		[IBV_WC_BAD_RESP_ERR] = "bad_resp", [IBV_WC_LOC_ACCESS_ERR] = "loc_access",
		[IBV_WC_REM_INV_REQ_ERR] = "rem_inv_req", [IBV_WC_REM_ACCESS_ERR] = "rem_access",
		[IBV_WC_REM_OP_ERR] = "rem_op", [IBV_WC_RETRY_EXC_ERR] = "retry_exc",
		[IBV_WC_RNR_RETRY_EXC_ERR] = "rnr_retry_exc", [IBV_WC_REM_ABORT_ERR] = "rem_abort",
	};
	struct report report = { 0 };

	report.opcode = parse_opcode(take_value(words, "op") ?: default_opcode);
	report.status = parse_name(take_value(words, "status") ?: "success", statuses, COUNT_OF(statuses), "status");
	report.vendor_err = (uint8_t)take_number(words, "vendor_err", 0);
	report.bytes = take_number(words, "bytes", 0);
	report.scatter = take_flag(words, "scatter");
	return report;
}

void do_complete(struct words *words)
{
	struct qp *qp = &qps[((struct ibv_qp *)pick(&qp_table, words))->handle];
	struct report report = take_report(words, "write");

	report.position = qp->retired;
	for (uint64_t n = take_number(words, "count", 1); n; n--) {
		report.position = qp->retired;
		qp->retired += device->vendor->span ? device->vendor->span(qp, qp->retired) : 1;
	}
	write_cqe(qp, &report);
}

void do_deliver(struct words *words)
{
	struct qp *qp = &qps[((struct ibv_qp *)pick(&qp_table, words))->handle];
	struct report report = take_report(words, "send");

	report.receive = true;
	report.value = take_number(words, report.opcode == IBV_WR_SEND_WITH_INV ? "inv" : "imm", 0);
	report.src = take_number(words, "src", 0) & 0xffffff;
	report.slid = take_number(words, "slid", 0) & 0xffff;
	report.sl = take_number(words, "sl", 0) & 0xf;
	report.path_bits = take_number(words, "path_bits", 0) & 0x7f;
	report.grh = take_flag(words, "grh");
	report.position = qp->srq ? device->vendor->take_shared(qp->srq) : qp->received++;
	write_cqe(qp, &report);
}

static void trace_field(const char *name, const void *field, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		if (((const uint8_t *)field)[i] != UNTOUCHED)
			return trace(" %s=%#" PRIx64, name, value);
}

/* Fields the driver did not write are left out. */
static void trace_wc(const struct ibv_wc *wc)
{
#define FIELD(name) trace_field(#name, &wc->name, sizeof wc->name, wc->name)
	trace("wc");
	FIELD(wr_id);
	FIELD(status);
	FIELD(opcode);
	FIELD(vendor_err);
	FIELD(byte_len);
	if (wc->wc_flags & IBV_WC_WITH_INV)
		FIELD(invalidated_rkey);
	else
		trace_field("imm", &wc->imm_data, sizeof wc->imm_data, be32toh(wc->imm_data));
	FIELD(qp_num);
	FIELD(src_qp);
	FIELD(wc_flags);
	FIELD(pkey_index);
	FIELD(slid);
	FIELD(sl);
	FIELD(dlid_path_bits);
	trace("\n");
#undef FIELD
}

void do_poll(struct words *words)
{
	struct ibv_cq *cq = pick(&cq_table, words);
	struct ibv_wc wc[256];
	uint64_t max = take_number(words, "max", 16);

	if (max > COUNT_OF(wc))
		fail("max is at most %zu", COUNT_OF(wc));
	memset(wc, UNTOUCHED, sizeof wc);
	int count = ibv_poll_cq(cq, max, wc);
	report_rc(count);
	for (int i = 0; i < count; i++)
		trace_wc(&wc[i]);
}
