/*
 * Runs a stock driver against somebody else's kernel and device, such as one of our models.
 *
 * The driver's DMA memory lies in a file that the other side maps too. Each command that has a
 * vendor-private part becomes an `ask` line, and its answer is read from standard input.
 */
#define _GNU_SOURCE
#include "oracle.h"
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <rdma/ib_user_verbs.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

bool bridging;
static uintptr_t unused, end;

/* The file starts with the region `data`. The rest is handed out once and never reused. */
void open_bridge(const char *path)
{
	int fd = open(path, O_RDWR);
	off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);

	if (size < DATA_SIZE || mmap((void *)DATA_ADDRESS, size, PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) != (void *)DATA_ADDRESS)
		fail("cannot map %s, which needs at least %d bytes", path, DATA_SIZE);
	unused = DATA_ADDRESS + DATA_SIZE;
	end = DATA_ADDRESS + size;
	bridging = true;
}

void *take_bridged_memory(size_t size)
{
	uintptr_t start = unused;

	unused += (size + PAGE - 1) / PAGE * PAGE;
	if (unused > end)
		fail("the shared file is too small");
	return (void *)start;
}

/* Drivers take DMA memory from here or from mmap. */
int posix_memalign(void **result, size_t alignment, size_t size)
{
	*result = bridging && alignment == PAGE ? take_bridged_memory(size) : memalign(alignment, size);
	return *result ? 0 : ENOMEM;
}

void free(void *memory)
{
	extern void __libc_free(void *);

	if ((uintptr_t)memory < DATA_ADDRESS || (uintptr_t)memory >= end)
		__libc_free(memory);
}

/* Ends a question and waits. The words are valid until the next question. */
static struct words await_answer(void)
{
	static char line[2048];

	putchar('\n');
	if (fflush(stdout) || !fgets(line, sizeof line, stdin))
		fail("no answer came");
	line[strcspn(line, "\n")] = '\0';
	return split_words(line);
}

/* The private parts follow the core parts, whose sizes are given. */
PRINTF_LIKE(4) static struct words ask(struct exchange *x, size_t request_core, size_t reply_core,
				       const char *question, ...)
{
	size_t room = x->reply_length - reply_core;
	va_list arguments;

	fputs("ask ", stdout);
	va_start(arguments, question);
	vprintf(question, arguments);
	va_end(arguments);
	printf(" room=%zu data=", room);
	for (size_t i = request_core; i < x->request_length; i++)
		printf("%02x", x->request[i]);
	struct words answer = await_answer();
	parse_bytes(take_value(&answer, "data") ?: "", x->reply + reply_core, 0, room);
	return answer;
}

bool ask_for_page(uint64_t offset, size_t length)
{
	printf("ask mmap offset=%#lx length=%zu", offset, length);
	struct words answer = await_answer();
	return take_flag(&answer, "yes");
}

#define ANSWER(key) take_number(&answer, key, 0)

static void create_cq(struct exchange *x, bool extended)
{
	const struct ib_uverbs_ex_create_cq *request = (void *)(x->request + (extended ? 0 : 8));
	struct ib_uverbs_create_cq_resp *reply = (void *)x->reply;
	struct words answer = ask(x, extended ? sizeof *request : sizeof(struct ib_uverbs_create_cq),
				  extended ? sizeof(struct ib_uverbs_ex_create_cq_resp) : sizeof *reply,
				  "create_cq depth=%u", request->cqe);

	reply->cq_handle = ANSWER("handle");
	reply->cqe = ANSWER("depth");
}

static void create_qp(struct exchange *x, bool extended)
{
	const struct ib_uverbs_ex_create_qp *request = (void *)(x->request + (extended ? 0 : 8));
	struct ib_uverbs_create_qp_resp *reply = (void *)x->reply;
	struct words answer =
		ask(x, extended ? sizeof *request : sizeof(struct ib_uverbs_create_qp),
		    extended ? sizeof(struct ib_uverbs_ex_create_qp_resp) : sizeof *reply,
		    "create_qp type=%u cq=%u recv_cq=%u shared=%u srq=%u sig_all=%u sq=%u rq=%u send_sge=%u "
		    "recv_sge=%u inline=%u", request->qp_type, request->send_cq_handle, request->recv_cq_handle,
		    request->is_srq, request->srq_handle, request->sq_sig_all, request->max_send_wr,
		    request->max_recv_wr, request->max_send_sge, request->max_recv_sge, request->max_inline_data);

	reply->qp_handle = ANSWER("handle");
	reply->qpn = ANSWER("number");
	reply->max_send_wr = ANSWER("sq");
	reply->max_recv_wr = ANSWER("rq");
	reply->max_send_sge = ANSWER("send_sge");
	reply->max_recv_sge = ANSWER("recv_sge");
	reply->max_inline_data = ANSWER("inline");
}

static void create_srq(struct exchange *x)
{
	const struct ib_uverbs_create_srq *request = (void *)x->request;
	struct ib_uverbs_create_srq_resp *reply = (void *)x->reply;
	struct words answer = ask(x, sizeof *request, sizeof *reply, "create_srq depth=%u sge=%u",
				  request->max_wr, request->max_sge);

	reply->srq_handle = ANSWER("handle");
	reply->max_wr = ANSWER("depth");
	reply->max_sge = ANSWER("sge");
}

#define ASK(name) ask(x, sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name##_resp), #name)
#define REPLY(name) ((struct ib_uverbs_##name##_resp *)x->reply)

/* Returns false for a command that the stand-in kernel answers itself. */
bool forward_command(uint32_t command, struct exchange *x)
{
	struct words answer;

	switch (command) {
	case IB_USER_VERBS_CMD_GET_CONTEXT:
		ASK(get_context);
		REPLY(get_context)->async_fd = eventfd(0, EFD_CLOEXEC);
		REPLY(get_context)->num_comp_vectors = 1;
		return true;
	case IB_USER_VERBS_CMD_REG_MR:
		answer = ASK(reg_mr);
		REPLY(reg_mr)->lkey = REPLY(reg_mr)->rkey = ANSWER("key");
		return true;
	case IB_USER_VERBS_CMD_ALLOC_MW:
		answer = ASK(alloc_mw);
		REPLY(alloc_mw)->rkey = ANSWER("key");
		return true;
	case IB_USER_VERBS_CMD_ALLOC_PD:	ASK(alloc_pd);		return true;
	case IB_USER_VERBS_CMD_CREATE_AH:	ASK(create_ah);		return true;
	case IB_USER_VERBS_CMD_CREATE_CQ:	create_cq(x, false);	return true;
	case EXTENDED(CREATE_CQ):		create_cq(x, true);	return true;
	case IB_USER_VERBS_CMD_CREATE_QP:	create_qp(x, false);	return true;
	case EXTENDED(CREATE_QP):		create_qp(x, true);	return true;
	case IB_USER_VERBS_CMD_CREATE_SRQ:	create_srq(x);		return true;
	default:							return false;
	}
}

void ask_for_neighbour(uint8_t mac[ETHERNET_LL_SIZE])
{
	fputs("ask neighbour", stdout);
	struct words answer = await_answer();
	parse_bytes(take_first(&answer), mac, 0, ETHERNET_LL_SIZE);
}
