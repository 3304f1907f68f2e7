/* The vendor-neutral half of the stand-in kernel: the write() form of the uverbs commands. */
#define _GNU_SOURCE
#include "oracle.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <rdma/ib_user_verbs.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct cq cqs[MAX_QUEUES];
struct qp qps[MAX_QUEUES];
static struct srq srqs[MAX_QUEUES];
static unsigned cq_count, qp_count, srq_count, mr_count, mw_count, ah_count;
static int last_event_fd = -1;
static char given[1024];

/* Notes one value of the vendor-private response for the trace. */
void give(const char *field, uint64_t value)
{
	size_t used = strlen(given);

	snprintf(given + used, sizeof given - used, " %s=%#" PRIx64, field, value);
}

static void trace_private_parts(const char *command, const struct exchange *x, size_t core_length)
{
	if (x->request_length > core_length) {
		trace("request %s", command);
		trace_hex(x->request + core_length, x->request_length - core_length);
	}
	if (*given)
		trace("reply %s%s\n", command, given);
	*given = '\0';
}

static int get_context(struct exchange *x)
{
	const struct ib_uverbs_get_context *request = (void *)x->request;
	struct ib_uverbs_get_context_resp *reply = (void *)x->reply;

	reply->async_fd = eventfd(0, EFD_CLOEXEC);
	reply->num_comp_vectors = 1;
	device->vendor->get_context(request + 1, reply + 1);
	trace_private_parts("get_context", x, sizeof *request);
	return 0;
}

static int query_device(struct exchange *x)
{
	bool windows = device->vendor->has_windows;

	*(struct ib_uverbs_query_device_resp *)x->reply = (struct ib_uverbs_query_device_resp){
		.vendor_id = device->pci_vendor, .vendor_part_id = device->pci_device,
		.hw_ver = knob("hw_ver"), .max_qp_wr = knob("max_qp_wr"),
		.max_sge = knob("max_sge"), .max_sge_rd = knob("max_sge"),
		.max_mr_size = UINT64_MAX, .page_size_cap = PAGE, .max_cqe = 0x3fffff,
		.max_qp = MAX_QUEUES, .max_cq = MAX_QUEUES, .max_mr = 1024, .max_pd = 1, .max_ah = 1024,
		.max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16, .atomic_cap = IBV_ATOMIC_HCA,
		.max_srq = MAX_QUEUES, .max_srq_wr = knob("max_qp_wr"), .max_srq_sge = knob("max_sge"),
		.max_mw = windows ? MAX_QUEUES : 0, .max_pkeys = 1, .phys_port_cnt = 1,
		.device_cap_flags = IBV_DEVICE_MEM_MGT_EXTENSIONS |
				    (windows ? IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B : 0),
	};
	return 0;
}

static int query_port(struct exchange *x)
{
	bool ethernet = knob("ethernet");

	*(struct ib_uverbs_query_port_resp *)x->reply = (struct ib_uverbs_query_port_resp){
		.state = IBV_PORT_ACTIVE, .phys_state = 5, .active_width = 2, .active_speed = 32,
		.max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_4096, .max_msg_sz = 1u << 30,
		.gid_tbl_len = 1, .pkey_tbl_len = 1, .lid = ethernet ? 0 : 1,
		.link_layer = ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
		.port_cap_flags = ethernet ? IBV_PORT_IP_BASED_GIDS : 0,
	};
	return 0;
}

static int alloc_pd(struct exchange *x)
{
	struct ib_uverbs_alloc_pd_resp *reply = (void *)x->reply;

	/* For all four vendors the private response starts with the 32-bit domain number. */
	give("pdn", reply->driver_data[0] = PD_NUMBER);
	trace_private_parts("alloc_pd", x, sizeof(struct ib_uverbs_alloc_pd));
	return 0;
}

static int reg_mr(struct exchange *x)
{
	struct ib_uverbs_reg_mr_resp *reply = (void *)x->reply;

	reply->mr_handle = mr_count++;
	reply->lkey = reply->rkey = mr_count << 8;
	return 0;
}

static int alloc_mw(struct exchange *x)
{
	struct ib_uverbs_alloc_mw_resp *reply = (void *)x->reply;

	GIVE(reply, rkey, FIRST_WINDOW_KEY + (mw_count << 8));
	reply->mw_handle = mw_count++;
	trace_private_parts("alloc_mw", x, sizeof(struct ib_uverbs_alloc_mw));
	return 0;
}

static int create_comp_channel(struct exchange *x)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return errno;
	((struct ib_uverbs_create_comp_channel_resp *)x->reply)->fd = ends[0];
	last_event_fd = ends[1];
	return 0;
}

static int create_cq(struct exchange *x, bool extended)
{
	/* The extended form drops the leading response pointer and grows at the end. */
	const struct ib_uverbs_ex_create_cq *request = (void *)(x->request + (extended ? 0 : 8));
	struct ib_uverbs_create_cq_resp *reply = (void *)x->reply;
	size_t request_core = extended ? sizeof *request : sizeof(struct ib_uverbs_create_cq);
	size_t reply_core = extended ? sizeof(struct ib_uverbs_ex_create_cq_resp) : sizeof *reply;

	if (cq_count == MAX_QUEUES)
		return ENOMEM;
	struct cq *cq = &cqs[cq_count];
	*cq = (struct cq){ .id = cq_count, .number = FIRST_CQ_NUMBER + cq_count,
			   .user_handle = request->user_handle, .event_fd = last_event_fd };
	device->vendor->create_cq(cq, request->cqe, x->request + request_core, x->reply + reply_core);
	reply->cq_handle = cq_count++;
	GIVE(reply, cqe, cq->count - 1);
	trace_private_parts("create_cq", x, request_core);
	return 0;
}

static int create_srq(struct exchange *x)
{
	const struct ib_uverbs_create_srq *request = (void *)x->request;
	struct ib_uverbs_create_srq_resp *reply = (void *)x->reply;

	if (srq_count == MAX_QUEUES)
		return ENOMEM;
	struct srq *srq = &srqs[srq_count];
	*srq = (struct srq){ .id = srq_count, .number = FIRST_SRQ_NUMBER + srq_count,
			     .cap = { request->max_wr, request->max_sge } };
	device->vendor->create_srq(srq, request + 1, reply + 1);
	reply->srq_handle = srq_count++;
	GIVE(reply, max_wr, srq->cap.max_wr);
	GIVE(reply, max_sge, srq->cap.max_sge);
	trace_private_parts("create_srq", x, sizeof *request);
	return 0;
}

static bool is_offered(enum ibv_qp_type type)
{
	return type == IBV_QPT_RC || (type == IBV_QPT_UC && device->vendor->has_uc) ||
	       (type == IBV_QPT_UD && device->vendor->has_ud);
}

static int create_qp(struct exchange *x, bool extended)
{
	const struct ib_uverbs_ex_create_qp *request = (void *)(x->request + (extended ? 0 : 8));
	struct ib_uverbs_create_qp_resp *reply = (void *)x->reply;
	size_t request_core = extended ? sizeof *request : sizeof(struct ib_uverbs_create_qp);
	size_t reply_core = extended ? sizeof(struct ib_uverbs_ex_create_qp_resp) : sizeof *reply;
	bool datagram = request->qp_type == IBV_QPT_UD;

	if (qp_count == MAX_QUEUES)
		return ENOMEM;
	if (!is_offered(request->qp_type))
		return EOPNOTSUPP;
	struct qp *qp = &qps[qp_count];
	*qp = (struct qp){ .id = qp_count, .number = FIRST_QP_NUMBER + qp_count, .datagram = datagram,
			   .send_cq = &cqs[request->send_cq_handle], .recv_cq = &cqs[request->recv_cq_handle],
			   .srq = request->is_srq ? &srqs[request->srq_handle] : NULL,
			   .cap = { request->max_send_wr, request->max_recv_wr, request->max_send_sge,
				    request->max_recv_sge, request->max_inline_data } };
	device->vendor->create_qp(qp, x->request + request_core, x->reply + reply_core);
	reply->qp_handle = qp_count++;
	GIVE(reply, qpn, qp->number);
	GIVE(reply, max_send_wr, qp->cap.max_send_wr);
	GIVE(reply, max_recv_wr, qp->cap.max_recv_wr);
	GIVE(reply, max_send_sge, qp->cap.max_send_sge);
	GIVE(reply, max_recv_sge, qp->cap.max_recv_sge);
	GIVE(reply, max_inline_data, qp->cap.max_inline_data);
	trace_private_parts("create_qp", x, request_core);
	return 0;
}

static int modify_qp(struct exchange *x)
{
	const struct ib_uverbs_modify_qp *request = (void *)x->request;

	if (!(request->attr_mask & IBV_QP_STATE))
		return 0;
	/* Shown because a driver may issue it of its own accord, as hns does on an error CQE. */
	trace("request modify_qp qp%u state=%u\n", request->qp_handle, request->qp_state);
	if (request->qp_state == IBV_QPS_RESET)
		qps[request->qp_handle].retired = qps[request->qp_handle].received = 0;
	return 0;
}

static int create_ah(struct exchange *x)
{
	struct ib_uverbs_create_ah_resp *reply = (void *)x->reply;

	reply->ah_handle = ah_count++;
	if (device->vendor->create_ah)
		device->vendor->create_ah(reply + 1);
	trace_private_parts("create_ah", x, sizeof(struct ib_uverbs_create_ah));
	return 0;
}

/* In the commands that destroy a queue, its handle follows the response pointer. */
static int destroy_queue(const char *kind, const struct exchange *x)
{
	unsigned id = ((const struct ib_uverbs_destroy_qp *)x->request)->qp_handle;

	stop_watching(kind, id);
	trace("request destroy_%s %s%u\n", kind, kind, id);
	return 0;
}

static int dispatch(uint32_t command, struct exchange *x)
{
	switch (command) {
	case IB_USER_VERBS_CMD_GET_CONTEXT:		return get_context(x);
	case IB_USER_VERBS_CMD_QUERY_DEVICE:		return query_device(x);
	case IB_USER_VERBS_CMD_QUERY_PORT:		return query_port(x);
	case IB_USER_VERBS_CMD_ALLOC_PD:		return alloc_pd(x);
	case IB_USER_VERBS_CMD_REG_MR:			return reg_mr(x);
	case IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL:	return create_comp_channel(x);
	case IB_USER_VERBS_CMD_CREATE_CQ:		return create_cq(x, false);
	case EXTENDED(CREATE_CQ):			return create_cq(x, true);
	case IB_USER_VERBS_CMD_CREATE_QP:		return create_qp(x, false);
	case EXTENDED(CREATE_QP):			return create_qp(x, true);
	case IB_USER_VERBS_CMD_MODIFY_QP:
	case EXTENDED(MODIFY_QP):			return modify_qp(x);
	case IB_USER_VERBS_CMD_CREATE_AH:		return create_ah(x);
	case IB_USER_VERBS_CMD_CREATE_SRQ:		return create_srq(x);
	case IB_USER_VERBS_CMD_ALLOC_MW:		return alloc_mw(x);
	case IB_USER_VERBS_CMD_DESTROY_CQ:		return destroy_queue("cq", x);
	case IB_USER_VERBS_CMD_DESTROY_QP:		return destroy_queue("qp", x);
	case IB_USER_VERBS_CMD_DESTROY_SRQ:		return destroy_queue("srq", x);
	case IB_USER_VERBS_CMD_DESTROY_AH:
	case IB_USER_VERBS_CMD_DEREG_MR:
	case IB_USER_VERBS_CMD_DEALLOC_MW:		return 0;
	default:					return EOPNOTSUPP;
	}
}

/* Runs one message written to the command channel; returns zero or an errno value. */
int uverbs_command(const void *message, size_t length)
{
	const struct ib_uverbs_cmd_hdr *header = message;
	const struct ib_uverbs_ex_cmd_hdr *extension = (const void *)(header + 1);
	bool extended = header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED;
	size_t skip = sizeof *header + (extended ? sizeof *extension : 0);
	size_t reply_length = extended ? 8 * (header->out_words + extension->provider_out_words)
				       : 4 * header->out_words;
	struct exchange x = { .request_length = length - skip, .reply_length = reply_length };

	if (x.request_length > sizeof x.request || reply_length > sizeof x.reply)
		return EOPNOTSUPP;
	memcpy(x.request, (const uint8_t *)message + skip, x.request_length);
	int error = bridging && forward_command(header->command, &x) ? 0 : dispatch(header->command, &x);
	/* In both forms the response pointer directly follows the first header. */
	if (!error && reply_length)
		memcpy((void *)(uintptr_t)extension->response, x.reply, reply_length);
	return error;
}
