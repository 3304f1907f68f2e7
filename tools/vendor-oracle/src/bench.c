/*
 * The stock driver's own cost per work request: post a signalled 8-byte RDMA write with one SGE,
 * then poll its completion. Completions are written before the clock starts, and the doorbell pages
 * are ordinary memory, so no device or bus time is included.
 */
#define _GNU_SOURCE
#include "oracle.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BATCH 256	/* requests between two readings of the clock */
#define REPEATS 20000
#define REPEATS_IN_A_TURN 100
#define CHAIN 16
#define SQ_DEPTH 64

static const struct ibv_sge sge = { .addr = DATA_ADDRESS, .length = 8, .lkey = 0x1100 };
static const uint64_t remote_address = 0x20000000;
static const uint32_t remote_key = 0x2200;

static struct ibv_send_wr requests[CHAIN];
static struct ibv_wc completions[CHAIN];

/* One for each kind of locking and each posting interface. qp is NULL where the driver does not offer that. */
static struct subject {
	const char *locking;
	bool wr_api;
	struct ibv_qp *qp;
} subjects[] = { { "default", false }, { "default", true }, { "single", false }, { "single", true } };

#define SUBJECTS (sizeof subjects / sizeof *subjects)

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ull + time.tv_nsec;
}

/* Both loops return the number of completions, made negative or short by any failure. */
static int batch_of_post_send(struct ibv_qp *qp, int chain)
{
	struct ibv_send_wr *first = &requests[CHAIN - chain], *bad;
	int errors = 0, polled = 0;

	for (int i = 0; i < BATCH; i += chain) {
		errors |= ibv_post_send(qp, first, &bad);
		polled += ibv_poll_cq(qp->send_cq, chain, completions);
	}
	return errors ? -1 : polled;
}

static int batch_of_wr_api(struct ibv_qp *base, int chain)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(base);
	int errors = 0, polled = 0;

	for (int i = 0; i < BATCH; i += chain) {
		ibv_wr_start(qp);
		for (int id = CHAIN - chain; id < CHAIN; id++) {
			qp->wr_id = id;
			qp->wr_flags = IBV_SEND_SIGNALED;
			ibv_wr_rdma_write(qp, remote_key, remote_address);
			ibv_wr_set_sge(qp, sge.lkey, sge.addr, sge.length);
		}
		errors |= ibv_wr_complete(qp);
		polled += ibv_poll_cq(base->send_cq, chain, completions);
	}
	return errors ? -1 : polled;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const struct subject *subject, int chain, int repeats)
{
	static double samples[REPEATS];
	struct ibv_qp *qp = subject->qp;
	bool wr_api = subject->wr_api;

	printf("%-10s locking=%-7s api=%-9s ", device->name, subject->locking, wr_api ? "wr" : "post_send");
	if (!qp) {
		puts("not offered");
		return;
	}
	struct qp *state = &qps[qp->handle];

	for (int repeat = 0; repeat < repeats; repeat++) {
		for (int i = 0; i < BATCH; i++)
			write_cqe(state, &(struct report){ .opcode = IBV_WR_RDMA_WRITE, .position = state->retired++ });
		uint64_t start = now();
		int polled = wr_api ? batch_of_wr_api(qp, chain) : batch_of_post_send(qp, chain);
		samples[repeat] = (double)(now() - start) / BATCH;

		const struct ibv_wc *last = &completions[chain - 1];
		if (polled != BATCH || last->status || last->wr_id != CHAIN - 1 ||
		    last->opcode != IBV_WC_RDMA_WRITE)
			fail("the driver did not complete the batch");
	}
	qsort(samples, repeats, sizeof *samples, ascending);
	printf("chain=%-2d ns/request min=%.1f median=%.1f\n", chain, samples[0], samples[repeats / 2]);
}

static struct ibv_cq *create_cq(struct ibv_pd *pd, bool in_thread_domain)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 2 * BATCH - 1, .parent_domain = pd,
					    .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD };

	return in_thread_domain ? ibv_cq_ex_to_cq(ibv_create_cq_ex(pd->context, &attr))
				: ibv_create_cq(pd->context, attr.cqe, NULL, NULL, 0);
}

static void create_pair_of(struct subject *pair, struct ibv_pd *pd, bool in_thread_domain)
{
	struct ibv_ah_attr path = default_path();

	for (int wr_api = 0; wr_api <= 1; wr_api++) {
		struct ibv_cq *cq = create_cq(pd, in_thread_domain);
		struct ibv_qp_init_attr_ex attr = {
			.qp_type = IBV_QPT_RC, .pd = pd, .send_cq = cq, .recv_cq = cq,
			.cap = { .max_send_wr = SQ_DEPTH, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
			.comp_mask = IBV_QP_INIT_ATTR_PD | (wr_api ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
			.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE,
		};
		struct ibv_qp *qp = cq ? ibv_create_qp_ex(pd->context, &attr) : NULL;

		for (enum ibv_qp_state state = IBV_QPS_INIT; qp && state <= IBV_QPS_RTS; state++)
			if (move_qp(qp, state, &path))
				fail("ibv_modify_qp failed");
		pair[wr_api].qp = qp;
	}
}

/* Drops the driver's locks with its environment switch if it has one, else with a thread domain. */
static void create_single_threaded(struct subject *pair, struct ibv_pd *pd)
{
	if (device->vendor->single_thread_variable) {
		setenv(device->vendor->single_thread_variable, "1", 1);
		return create_pair_of(pair, ibv_alloc_pd(open_device()), false);
	}
	struct ibv_td *td = ibv_alloc_td(pd->context, &(struct ibv_td_init_attr){ 0 });
	struct ibv_parent_domain_init_attr attr = { .pd = pd, .td = td };

	if (td && (pd = ibv_alloc_parent_domain(pd->context, &attr)))
		create_pair_of(pair, pd, true);
}

static void set_up(void)
{
	for (int i = 0; i < CHAIN; i++)
		requests[i] = (struct ibv_send_wr){
			.wr_id = i, .next = i + 1 < CHAIN ? &requests[i + 1] : NULL,
			.sg_list = (struct ibv_sge *)&sge, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
			.send_flags = IBV_SEND_SIGNALED, .wr.rdma = { remote_address, remote_key },
		};
	set_quiet(true);
	if (device->vendor->single_thread_variable)
		unsetenv(device->vendor->single_thread_variable);
	struct ibv_pd *pd = ibv_alloc_pd(open_device());
	create_pair_of(&subjects[0], pd, false);
	create_single_threaded(&subjects[2], pd);
}

void run_bench(void)
{
	set_up();
	for (size_t i = 0; i < SUBJECTS; i++) {
		measure(&subjects[i], 1, REPEATS);
		if (subjects[i].qp)
			measure(&subjects[i], CHAIN, REPEATS);
	}
}

void run_bench_in_turns(void)
{
	char locking[8];
	int chain, words;

	set_up();
	while ((words = scanf("%7s %d", locking, &chain)) != EOF) {
		bool single = !strcmp(locking, "single");

		if (words != 2 || (chain != 1 && chain != CHAIN) || (!single && strcmp(locking, "default")))
			fail("a turn is 'default' or 'single', and a chain of 1 or %d", CHAIN);
		/* A driver that cannot drop its locks is measured with them. */
		const struct subject *pair = &subjects[single && (subjects[2].qp || subjects[3].qp) ? 2 : 0];

		measure(&pair[0], chain, REPEATS_IN_A_TURN);
		measure(&pair[1], chain, REPEATS_IN_A_TURN);
		puts("end");
		fflush(stdout);
	}
}
